"""The schema as JSON Schema, for editors. It is looser than the loader, which sees the merged whole."""

from typing import Any

from hermes_ops.inventory import bots, contents, routines, scalars, schema, skills
from hermes_ops.inventory.kinds import Choice, Kind, ListOf, PerProfile, Scalar, Section, Unsupported
from hermes_ops.inventory.scope import OURS

Json = dict[str, Any]
_TEXT: Json = {"type": ["string", "number", "boolean"]}
_PROFILE: Json = {"$ref": "#/$defs/profile"}
_GROUP: Json = {"$ref": "#/$defs/group"}


def document() -> Json:
    connection = {name: _of(kind) for name, (field, kind) in schema.CONNECTION.items() if field}
    variables: Json = {"$ref": "#/$defs/variables"}
    members = {"hosts": _each(variables), "children": _each(_GROUP), "vars": variables}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "hermes-ops inventory",
        **_each(_GROUP),
        "$defs": {
            "group": {"type": ["object", "null"], "properties": members, "additionalProperties": False},
            "variables": {"type": ["object", "null"], "properties": {OURS: _of(schema.HOST), **connection}},
            "profile": _of(schema.NAMED_PROFILE),
            "open": {
                "description": "A template, or nothing.",
                "type": ["string", "null"],
                "pattern": r"\{[{%]",
            },
        },
    }


def _each(member: Json) -> Json:
    return {"type": ["object", "null"], "additionalProperties": member}


def _of(kind: Kind) -> Json:
    return {"anyOf": [*_forms(kind), {"$ref": "#/$defs/open"}]}


def _forms(kind: Kind) -> list[Json]:
    match kind:
        case Section():
            keys = {
                key: _of(member) for key, member in kind.keys.items() if not isinstance(member, Unsupported)
            }
            return [{"type": "object", "properties": keys, "additionalProperties": False}]
        case Choice():
            return [{"enum": list(kind.choices)}]
        case ListOf():
            return [{"type": "array", "items": _of(kind.item)}, *_forms(kind.item)]
        case PerProfile():
            return [_each(_PROFILE) if kind.named else _PROFILE]
        case Scalar() if kind is scalars.FLAG:
            return [{"enum": [True, False, "yes", "no", "on", "off", "true", "false"]}]
        case Scalar():
            return [{**_TEXT, "description": kind.wanted}]
        case contents.Config():
            return [{"type": "object"}]
        case contents.Env():
            return [_each({"anyOf": [_TEXT, _of(kind.section)]})]
        case routines.Routines():
            return [_each(_of(kind.routine.section))]
        case bots.Create():
            return [{"enum": ["fresh", "empty"]}, *_forms(kind.section)]
        case skills.SkillsKind():
            return [*_forms(kind.install), *_forms(kind.section)]
    # The rest are text, or text that is short for a section.
    section = getattr(kind, "section", None)
    return [_TEXT, *(_forms(section) if section else [])]

"""Spell new values as YAML that versions 1.1 and 1.2 read alike."""

from __future__ import annotations

import datetime
import json
import re
from typing import Any, NamedTuple

from yaml.representer import SafeRepresenter
from yaml.resolver import Resolver

from hermes_ops.yamlfile.read import YamlError

# What YAML 1.2, or a 1.1 reader stricter than PyYAML, takes for a boolean or a number.
_RETYPED = re.compile(r"(?i)[yn]|\+?(0[box][0-9a-f_]+|(?=[0-9._])[0-9_:]*(\.[0-9_]*)?(e[-+]?[0-9]+)?)")
_SYNTAX = re.compile(r"""^[-?:,\[\]{}#&*!|>'"%@` ]|^\.\.\.|: | #|[: ]$""")
_FLOW_SYNTAX = re.compile(r"[,\[\]{}?:]")


class Indents(NamedTuple):
    """How far a file indents what stands under a key."""

    mapping: int
    sequence: int

    def of(self, value: object) -> int:
        return self.sequence if isinstance(value, list) else self.mapping


def needs_lines(value: object) -> bool:
    return isinstance(value, dict | list) and bool(value)


def block(value: dict[Any, Any] | list[Any], column: int, indents: Indents) -> list[str]:
    """The lines of a mapping or list in block style."""
    margin = " " * column
    lines = []
    if isinstance(value, dict):
        for key, item in value.items():
            if needs_lines(item):
                lines += [f"{margin}{inline(key)}:", *block(item, column + indents.of(item), indents)]
            else:
                lines.append(f"{margin}{inline(key)}: {inline(item)}")
    else:
        for item in value:
            first, *rest = block(item, column + 2, indents) if needs_lines(item) else [inline(item)]
            lines += [f"{margin}- {first.lstrip(' ')}", *rest]
    return lines


def flow_entries(value: dict[Any, Any] | list[Any]) -> list[str]:
    if isinstance(value, dict):
        return [f"{inline(key, in_flow=True)}: {inline(item, in_flow=True)}" for key, item in value.items()]
    return [inline(item, in_flow=True) for item in value]


def inline(value: object, *, in_flow: bool = False, quote: str = "") -> str:
    """A value on one line. A string takes `quote` where that can hold it."""
    if isinstance(value, dict):
        return "{" + ", ".join(flow_entries(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(flow_entries(value)) + "]"
    if isinstance(value, str):
        return _string(value, in_flow, quote)
    if value is None or type(value) in (bool, int, float, datetime.date, datetime.datetime):
        return str(SafeRepresenter().represent_data(value).value)
    raise YamlError(1, f"a value of type {type(value).__name__} cannot be written; make this change by hand")


def block_scalar(value: object, style: str, column: int) -> tuple[str, list[str]] | None:
    """The header and lines of a string in `|` or `>` style, or None if it does not suit that style."""
    if not isinstance(value, str):
        return None
    lines = value.removesuffix("\n").split("\n")
    if not lines[0][:1].strip() or not lines[-1].strip() or not "".join(lines).isprintable():
        return None
    header = (style if len(lines) == 1 else "|") + ("" if value.endswith("\n") else "-")
    return header, [line and " " * column + line for line in lines]


def _string(text: str, in_flow: bool, quote: str) -> str:
    if quote == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    if not quote and _can_be_plain(text) and not (in_flow and _FLOW_SYNTAX.search(text)):
        return text
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in escaped)


def _can_be_plain(text: str) -> bool:
    if not text.isprintable() or _SYNTAX.search(text) or _RETYPED.fullmatch(text):
        return False
    return not any(pattern.match(text) for _, pattern in Resolver.yaml_implicit_resolvers.get(text[:1], []))

"""The kinds that fill a profile's files: `config`, `env` and `soul`."""

import math
import re
from typing import Any

from hermes_ops.inventory.declared import Required, Soul
from hermes_ops.inventory.files import read_beside
from hermes_ops.inventory.kinds import INVALID, Gathered, Kind, Reader, SecretText, Section, expected, valid
from hermes_ops.inventory.mistakes import Place, Unusable
from hermes_ops.inventory.rendering import Deferred, render_or_defer
from hermes_ops.inventory.scalars import FLAG, LINE
from hermes_ops.inventory.values import Layers, Value, has_jinja, key_path
from hermes_ops.model.secret import Secret

_ENV_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def _last_mappings(layers: Layers, reader: Reader) -> Layers:
    """Mappings merge with each other. Anything else replaces what came before it."""
    mappings: list[Value] = []
    for layer in reversed(layers):
        if not isinstance((shown := reader.shape(layer)).data, dict):
            break
        mappings.insert(0, shown)
    return mappings


class _Data(Kind):
    def read(self, layers: Layers, reader: Reader) -> Any:
        value = render_or_defer(layers[-1], reader.scope)
        if isinstance(value, Deferred):
            return value
        if isinstance(value.data, dict):
            return _members(reader.gather(_last_mappings(layers, reader)), reader)
        if isinstance(value.data, list):
            return [reader.read(self, [item]) for item in value.data]
        if isinstance(value.data, float) and not math.isfinite(value.data):
            raise Unusable(value.place, "is not a finite number. Put it in quotes if it is text.")
        return value.data


_DATA = _Data()


def _members(gathered: Gathered, reader: Reader) -> dict[str | int, Any]:
    members = {}
    for key, layers in gathered.items():
        name, place = layers[-1].name, layers[-1].place
        if type(name) not in (str, int):
            reader.mistakes.add(
                place, "YAML reads this key as neither text nor an integer. Put it in quotes."
            )
        elif "{{" in key:
            reader.mistakes.add(place, "keys are not templates. Write the key out.")
        else:
            members[name] = reader.read(_DATA, layers)
    return members


class Config(Kind):
    def read(self, layers: Layers, reader: Reader) -> dict[str | int, Any]:
        gathered = reader.gather(layers)
        for key in [key for key in gathered if "." in key]:
            *outer, last = key_path("", key).strip(".").split(".")
            nested = "".join(f"{part}: {{" for part in outer) + f"{last}: ..." + "}" * len(outer)
            for member in gathered.pop(key):
                reader.mistakes.add(member.place, f"Hermes does not read dotted keys. Write `{nested}`.")
        return _members(gathered, reader)


def _env_fault(text: str) -> str | None:
    if "${" in text:
        return 'holds "${", which Hermes expands even inside quotes. Write the value out in full.'
    if "\0" in text:
        return "holds a NUL character, which Hermes drops. Remove it."
    if text and text.splitlines() != [text]:
        return "holds a line break, which Hermes does not read back. Keep it to one line (`|-`, not `|`)."
    return None


class Env(Kind):
    value = SecretText(_env_fault, Secret)
    section = Section({"required": FLAG}, required={"required": "`required: true`"})

    def read(self, layers: Layers, reader: Reader) -> dict[str, Any]:
        env = {}
        for name, members in reader.gather(layers).items():
            last = members[-1]
            if _ENV_NAME.fullmatch(name):
                env[name] = reader.read(_ENV_ENTRY, members)
            else:  # a name with no value may be a value whose name was left out
                place = last.place._replace(key=layers[-1].place.key) if last.data is None else last.place
                message = "not a variable's name. Write `NAME: value`, with letters, digits and _ in NAME."
                reader.mistakes.add(place, message)
        return valid(env)


class _EnvEntry(Kind):
    def read(self, layers: Layers, reader: Reader) -> Any:
        mappings = _last_mappings(layers[-1:], reader)
        if not mappings:
            return Env.value.read(layers, reader)
        if mappings[0].data.keys() != {"required"} or reader.read(Env.section, mappings) == {
            "required": False
        }:
            raise Unusable(mappings[0].place, expected("text, null or {required: true}", mappings[0]))
        return Required()


_ENV_ENTRY = _EnvEntry()


class SoulText(Kind):
    text = SecretText()
    section = Section({"text": text, "file": LINE, "template": LINE, "once": FLAG})

    def read(self, layers: Layers, reader: Reader) -> Any:
        mappings = _last_mappings(layers, reader)
        if not mappings:
            text = self.text.read(layers, reader)
            return None if text is None else Soul(text)
        gathered = self.section.gather(mappings, reader)
        once = "once" in gathered and reader.read(FLAG, gathered["once"]) is True
        # The last layer to name a source wins, so a host's `file` replaces its group's `template`.
        named = [[key for key in ("text", "file", "template") if key in layer.data] for layer in mappings]
        sources = next(filter(None, reversed(named)), [])
        if len(sources) != 1:
            raise Unusable(mappings[-1].place, "give exactly one of text, file and template.")
        source, value = sources[0], gathered[sources[0]][-1]
        text = reader.read(self.section.keys[source], [value])
        if text is None:
            raise Unusable(value.place, "is empty. Fill it in, or remove `soul`.")
        if text is not INVALID and source != "text":
            label, text = read_beside(reader.scope.outside.folder, text, value.place)
            if source == "template" and has_jinja(text):
                text = reader.read(self.text, [Value(Place(label, 0, value.place.key), text, text, True)])
        return INVALID if text is INVALID else Soul(text or "", once)

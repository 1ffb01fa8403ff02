"""YAML nodes as values that remember where, and how, they were written."""

import re
from collections.abc import Sequence
from typing import Any

import yaml
from msgspec import Struct
from yaml.constructor import SafeConstructor

from hermes_ops.inventory.mistakes import Mistakes, Place
from hermes_ops.yamlfile.read import MAX_DIGITS, TAG

_TYPED = {TAG + name for name in ("null", "bool", "int", "float")}
_TEXT = {TAG + name for name in ("str", "timestamp", "value", "merge")} | {"!unsafe"}
_COLLECTIONS = {TAG + "map", TAG + "seq", "!unsafe"}
_JSON_TAGS = {"__ansible_vault": "!vault", "__ansible_unsafe": "!unsafe"}
_JINJA = re.compile(r"\{[{%#]")
_KEY = re.compile(r"[\w./@-]{0,64}")
_CONSTRUCTOR = SafeConstructor()


class Opaque(Struct, frozen=True):
    """A value that cannot be read, which matters only if it is needed."""

    why: str


_UNKNOWN_TAG = Opaque('has an unknown YAML tag. Put quotes around a value that starts with "!".')


class Encrypted(str):
    """The ciphertext of a `!vault` value. Opening it counts as a lookup."""


class Decrypted(str):
    """Text from an encrypted file, which is as secret as a lookup's result."""


class Value(Struct, eq=False):
    place: Place
    data: Any  # a scalar, an Opaque, a list of Values, or a dict of Values by their keys as written
    text: str = ""  # a scalar as written: 007, yes, 1.10
    templated: bool = False  # it, or something in it, is Jinja
    name: Any = None  # its key as YAML reads it, which may be a number

    def __repr__(self) -> str:
        return f"Value at {self.place}"  # its text may be a secret


# What is said about one thing, from the lowest precedence to the highest.
Layers = Sequence[Value]


def has_jinja(text: str) -> bool:
    return _JINJA.search(text) is not None


def key_path(parent: str, key: str) -> str:
    """A slip such as `{KEY=secret}` or `{key:secret}` puts a value in a key, so that part is left out."""
    shown = key[: match.end()] if (match := _KEY.match(key)) else ""
    return f"{parent}{'.' if parent else ''}{shown}{'' if shown == key else '...'}"


def locate(layers: Layers, *path: str) -> Place:
    """Where `path` is set, or else as much of it as is."""
    for key in path:
        deeper = [layer.data[key] for layer in layers if isinstance(layer.data, dict) and key in layer.data]
        if not deeper:
            break
        layers = deeper
    return layers[-1].place


class Document:
    """Turns the nodes of one file into values."""

    def __init__(self, file: str, mistakes: Mistakes, encrypted: bool = False) -> None:
        self.encrypted = encrypted
        self.file = file
        self.mistakes = mistakes

    def place(self, node: yaml.Node, key: str = "") -> Place:
        return Place(self.file, node.start_mark.line + 1, key)

    def entries(self, mapping: yaml.Node, path: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """Key and value nodes by the key as written, with `<<` merged in."""
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, node in mapping.value:
            if not isinstance(key, yaml.ScalarNode):
                message = 'a key is a list or mapping. Put quotes around a value that starts with "{{".'
                self.mistakes.add(self.place(key, path), message)
            elif key.tag == TAG + "merge":
                for source in reversed(node.value if isinstance(node, yaml.SequenceNode) else [node]):
                    if isinstance(source, yaml.MappingNode):
                        merged |= self.entries(source, path)
                    else:
                        self.mistakes.add(self.place(key, path), "<< takes a mapping, or a list of them.")
            elif key.value in own:
                first = self.place(own[key.value][0]).line
                message = f"duplicate key, first set on line {first}. Keep one of them."
                self.mistakes.add(self.place(key, key_path(path, key.value)), message)
            else:
                own[key.value] = key, node
        return merged | own

    def value(self, node: yaml.Node, place: Place, unsafe: bool = False) -> Value:
        unsafe = unsafe or node.tag == "!unsafe"
        if isinstance(node, yaml.ScalarNode):
            return self._scalar_value(node, place, unsafe)
        if node.tag not in _COLLECTIONS:
            return Value(place, _UNKNOWN_TAG)
        if isinstance(node, yaml.SequenceNode):
            items = [
                self.value(item, self.place(item, f"{place.key}[{index}]"), unsafe)
                for index, item in enumerate(node.value)
            ]
            return Value(place, items, templated=any(item.templated for item in items))
        entries = self.entries(node, place.key)
        members = {}
        for text, (key, member) in entries.items():
            if text in _JSON_TAGS and len(entries) == 1 and isinstance(member, yaml.ScalarNode):
                return self.value(yaml.ScalarNode(_JSON_TAGS[text], member.value), place)
            members[text] = self.value(member, self.place(key, key_path(place.key, text)), unsafe)
            members[text].name = _scalar(key)
        return Value(place, members, templated=any(member.templated for member in members.values()))

    def _scalar_value(self, node: yaml.Node, place: Place, unsafe: bool) -> Value:
        if node.tag in ("!vault", "!vault-encrypted"):
            return Value(place, Encrypted(node.value), templated=True)
        data = _scalar(node)
        templated = not unsafe and isinstance(data, str) and has_jinja(data)
        if self.encrypted and data and isinstance(data, str):
            return Value(place, Decrypted(data), data if templated else "", templated=True)
        return Value(place, data, node.value, templated)


def _scalar(node: yaml.Node) -> Any:
    if node.tag in _TEXT:
        return node.value
    if node.tag not in _TYPED:
        return _UNKNOWN_TAG
    if len(node.value) > MAX_DIGITS:
        return node.value
    try:
        return _CONSTRUCTOR.yaml_constructors[node.tag](_CONSTRUCTOR, node)
    except (ValueError, LookupError, OverflowError):
        return Opaque(f"is not a valid {node.tag.removeprefix(TAG)}. Correct it, or put it in quotes.")

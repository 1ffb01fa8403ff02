"""Ansible's INI inventories. Each line becomes the YAML that says the same."""

import ast
import re
import shlex
import warnings
from collections.abc import Iterator

import yaml

from hermes_ops.inventory import nodes
from hermes_ops.inventory.mistakes import Mistakes, Near, Place, Unusable
from hermes_ops.yamlfile.read import MAX_DEPTH

MAX_LINE = 100_000
_SECTION = re.compile(r"\[([^:\]\s]+)(?::(\w+))?\]\s*(?:[#;].*)?")
_CHILD = re.compile(r"([^:\]\s]+)\s*(?:[#;].*)?")
_BARE_HOST = re.compile(r"\[[^\]]*:[^\]]*\]")  # starts with a range or an IPv6 address
_PLAIN_TEXT = re.compile(r"(?!True$|False$|None$)[A-Za-z_/~][\w./@~-]*|\d+\.\d+\.[\d.]+")
_KINDS = {bool: "bool", int: "int", float: "float", type(None): "null"}
_PARTS = ("hosts", "children", "vars")


class Ini:
    def __init__(self, file: str, known_groups: set[str], mistakes: Mistakes) -> None:
        self._file = file
        self._mistakes = mistakes
        self._declared = {"all", "ungrouped", *known_groups}
        self._awaited: dict[str, list[tuple[int, str | None]]] = {}  # by group: each line, and its parent
        self._group, self._part = "ungrouped", "hosts"

    def read(self, text: str) -> Iterator[yaml.Node]:
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            if line and line[0] not in "#;":
                try:
                    yield from self._line(line, number)
                except Unusable as unusable:
                    self._mistakes.add(unusable.place, unusable.message, unusable.near)
        for group, uses in self._awaited.items():
            message = f"no section declares this group. Add [{group}], or correct the name."
            self._mistakes.add(
                Place(self._file, uses[0][0], group), message, Near(group, sorted(self._declared))
            )

    def _line(self, line: str, number: int) -> Iterator[yaml.Node]:
        place = Place(self._file, number)
        if len(line) > MAX_LINE:
            raise Unusable(place, f"the line is longer than {MAX_LINE:,} characters. Use group_vars/.")
        if section := _SECTION.fullmatch(line):
            yield from self._section(section[1], section[2] or "hosts", place)
        elif line[0] == "[" and not _BARE_HOST.match(line):
            self._part = ""
            raise Unusable(place, "expected [group], [group:children] or [group:vars], with no spaces.")
        elif self._part == "hosts":
            yield _host(self._group, line, place)
        elif self._part == "vars":
            yield nodes.nested((self._group, "vars"), _variables([line], place, strip=True), number)
        elif self._part == "children":
            if not (child := _CHILD.fullmatch(line)):
                raise Unusable(place, "expected the name of one group.")
            if child[1] in self._declared:
                yield _child(self._group, child[1], number)
            else:
                self._awaited.setdefault(child[1], []).append((number, self._group))

    def _section(self, group: str, part: str, place: Place) -> Iterator[yaml.Node]:
        self._group, self._part = group, part
        if part not in _PARTS:
            raise Unusable(place, "unknown kind of section.", Near(part, _PARTS))
        yield nodes.nested([group], nodes.mapping([], place.line), place.line)
        if part != "vars":
            self._declared.add(group)
            # As in Ansible, a child joins its parents once it is declared, which orders their hosts.
            yield from (_child(parent, group, at) for at, parent in self._awaited.pop(group, []) if parent)
        elif group not in self._declared:
            self._awaited.setdefault(group, []).append((place.line, None))


def _child(parent: str, child: str, line: int) -> yaml.Node:
    return nodes.nested((parent, "children", child), nodes.mapping([], line), line)


def _host(group: str, line: str, place: Place) -> yaml.Node:
    try:
        name, *words = shlex.split(line, comments=True) if re.search(r"""["'\\#]""", line) else line.split()
    except ValueError:
        raise Unusable(place, "a quote is not closed.") from None
    if name.endswith(":") and not name.endswith("::"):
        raise Unusable(place, "a host's name ends in a colon. If this file is YAML, name it .yml.")
    return nodes.nested((group, "hosts", name), _variables(words, place), place.line)


def _variables(words: list[str], place: Place, strip: bool = False) -> yaml.Node:
    found = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals or not name:
            raise Unusable(place, "expected NAME=value. Put quotes around a value that has spaces.")
        found[name.strip()] = _value(text.strip() if strip else text, place.line)
    return nodes.mapping(((nodes.scalar(name, place.line), node) for name, node in found.items()), place.line)


def _value(text: str, line: int) -> yaml.Node:
    """A Python literal if it is one, else text."""
    if not _PLAIN_TEXT.fullmatch(text):
        try:
            with warnings.catch_warnings(action="ignore"):
                return _literal(ast.parse(text, mode="eval").body, text.encode(), line, MAX_DEPTH)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            pass
    return nodes.scalar(text, line)


def _literal(tree: ast.expr | None, source: bytes, line: int, room: int) -> yaml.Node:
    if tree is None or not room:
        raise ValueError

    def inner(member: ast.expr | None) -> yaml.Node:
        return _literal(member, source, line, room - 1)

    if isinstance(tree, ast.Dict):
        return nodes.mapping(zip(map(inner, tree.keys), map(inner, tree.values), strict=True), line)
    if isinstance(tree, ast.List | ast.Tuple | ast.Set):
        return nodes.sequence(map(inner, tree.elts), line)
    data = ast.literal_eval(tree)
    if isinstance(data, str):
        return nodes.scalar(data, line)
    written = source[tree.col_offset : tree.end_col_offset].decode()  # so that 0.20 stays 0.20
    return nodes.scalar(written, line, _KINDS.get(type(data), "str"))

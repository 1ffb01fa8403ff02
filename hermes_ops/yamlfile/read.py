"""Read YAML as Hermes does, within limits, with errors that never quote the text (it may hold secrets).

Errors are raised outside `except` blocks, so that PyYAML's own, which do quote, are not chained to them.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

import yaml
from msgspec import Struct
from yaml.constructor import SafeConstructor
from yaml.reader import Reader

from hermes_ops.model.errors import BadLine

MAX_CHARACTERS = 4_000_000
MAX_DEPTH = 100
MAX_VALUES = 500_000  # with every alias expanded
CHARACTERS_PER_VALUE = 64  # a long string counts as several values
MAX_DIGITS = 4_000  # converting a number takes quadratic time

BOM = "\ufeff"
TAG = "tag:yaml.org,2002:"
BREAKS = "\n\r\x85\u2028\u2029"
LINE_BREAK = re.compile(f"\r\n|[{BREAKS}]")


class YamlError(BadLine):
    """In a YAML file."""


def decode(data: bytes) -> str:
    """The text of a file. A byte-order mark stays, so that encoding the text gives the same bytes."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    raise YamlError(line, "the file is not UTF-8 text; save it as UTF-8")


def compose(text: str) -> yaml.Node | None:
    """The nodes of the one document, or None if there is none. Marks count characters after any BOM."""
    if len(text) > MAX_CHARACTERS:
        raise YamlError(1, f"the file is longer than {MAX_CHARACTERS:,} characters; shorten it")
    if control := Reader.NON_PRINTABLE.search(text):
        raise YamlError(line_at(text, control.start()), "found a control character; remove it")
    try:
        _check_limits(text)
        node: yaml.Node | None = yaml.compose(text, yaml.CSafeLoader)
        return node
    except yaml.MarkedYAMLError as error:
        refusal = _syntax_error(text, error)
    except UnicodeDecodeError:
        refusal = YamlError(1, "a tag holds an invalid %-escape; quote the value that starts with '!'")
    raise refusal


def parse(text: str) -> dict[Any, Any]:
    """The data that Hermes reads from a config.yaml, as a tree in which nothing is shared."""
    node = compose(text)
    if node is None:
        return {}
    data = Constructor().construct_object(node)
    if data is None:
        return {}
    if not isinstance(data, dict):
        raise YamlError(node.start_mark.line + 1, "the top level is not a mapping; write 'key: value' lines")
    return {key: _unshared(value) for key, value in data.items()}


@lru_cache(maxsize=32)
def parse_shared(text: str) -> dict[Any, Any]:
    """Not to be edited. A plan, an edit and its proof all read the same texts, as do hosts that are alike."""
    return parse(text)


def same(a: object, b: object) -> bool:
    """Deep equality in which types count (True is not 1), NaN equals NaN and key order is ignored."""
    if a is b:
        return True
    if isinstance(a, dict) and isinstance(b, dict):
        typed_keys_match = {(type(key), key) for key in a} == {(type(key), key) for key in b}
        return typed_keys_match and all(same(value, b[key]) for key, value in a.items())
    if type(a) is not type(b):
        return False
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(same, a, b))
    return a == b or (a != a and b != b)


def line_at(text: str, index: int) -> int:
    return len(LINE_BREAK.findall(text, 0, index)) + 1


class _Extent(Struct):
    """How much a node stands for once its aliases are expanded."""

    anchor: str | None
    values: int = 1
    depth: int = 0


def _check_limits(text: str) -> None:
    """Measure the stream of events first: libyaml's composer recurses in C, and crashes on deep nesting."""
    anchored: dict[str | None, _Extent] = {}
    unclosed = [_Extent(None)]
    total = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        assert event.start_mark
        line = event.start_mark.line + 1
        if isinstance(event, yaml.ScalarEvent):
            done = _Extent(event.anchor, 1 + len(event.value) // CHARACTERS_PER_VALUE)
            total += done.values
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise YamlError(line, _bad_alias(any(node.anchor == event.anchor for node in unclosed)))
            done = anchored[event.anchor]
            total += done.values
        elif isinstance(event, yaml.CollectionStartEvent):
            unclosed.append(_Extent(event.anchor, depth=1))
            done = _Extent(None, values=0)
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            done = unclosed.pop()
        else:
            continue
        anchored[done.anchor] = done
        unclosed[-1].values += done.values
        unclosed[-1].depth = max(unclosed[-1].depth, done.depth + 1)
        if len(unclosed) - 1 + done.depth > MAX_DEPTH:
            raise YamlError(line, f"values nest more than {MAX_DEPTH} deep; flatten them")
        if total > MAX_VALUES:
            raise YamlError(line, f"more than {MAX_VALUES:,} values, with aliases expanded; use fewer")


def _bad_alias(recursive: bool) -> str:
    if recursive:
        return "an alias refers to a value that contains it; write the value out"
    return "an alias has no anchor before it; quote a value that starts with '*'"


def _syntax_error(text: str, error: yaml.MarkedYAMLError) -> YamlError:
    """libyaml's messages are fixed sentences, unlike those of PyYAML's own parser."""
    assert error.problem_mark
    body = text.removeprefix(BOM)
    index = error.problem_mark.index
    cause = "found a tab where YAML needs spaces" if body.startswith("\t", index) else str(error.problem)
    if error.context and error.context_mark:
        began = f"line {error.context_mark.line + 1}"
        if error.context.startswith("while"):
            cause = f"{cause} ({error.context} that starts on {began})"
        else:
            cause = f"{error.context} ({began}), {cause}"
    return YamlError(line_at(body, min(index, len(body.rstrip()))), cause)


class Constructor(SafeConstructor):
    """Turns nodes into data, each node once."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        line = node.start_mark.line + 1
        if node.tag not in self.yaml_constructors:
            raise YamlError(line, "a value has an unknown tag; quote one that starts with '!', '=' or '<<'")
        if node.tag in (TAG + "int", TAG + "float") and len(node.value) > MAX_DIGITS:
            raise YamlError(line, f"a number has more than {MAX_DIGITS:,} digits; quote it")
        try:
            return super().construct_object(node, deep=True)
        except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError, OverflowError) as error:
            if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
                line = error.problem_mark.line + 1
        if isinstance(node, yaml.MappingNode) and node.tag == TAG + "map":
            raise YamlError(line, "a key is a list or mapping, or '<<' merges no mapping; quote '{{ ... }}'")
        raise YamlError(line, f"a value is not a valid {node.tag.removeprefix(TAG)}; correct or quote it")


def _unshared(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return type(value)(map(_unshared, value))
    return value

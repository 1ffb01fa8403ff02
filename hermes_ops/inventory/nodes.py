"""YAML nodes made by hand, so that every other form of inventory goes through the one reader."""

from collections.abc import Iterable

import yaml

from hermes_ops.yamlfile.read import TAG


def _mark(line: int) -> yaml.Mark:
    return yaml.Mark("", 0, line - 1, 0, None, 0)


def scalar(text: str, line: int, kind: str = "str") -> yaml.Node:
    return yaml.ScalarNode(TAG + kind, text, _mark(line))


def sequence(items: Iterable[yaml.Node], line: int) -> yaml.Node:
    return yaml.SequenceNode(TAG + "seq", list(items), _mark(line))


def mapping(entries: Iterable[tuple[yaml.Node, yaml.Node]], line: int) -> yaml.Node:
    return yaml.MappingNode(TAG + "map", list(entries), _mark(line))


def nested(keys: Iterable[str], node: yaml.Node, line: int) -> yaml.Node:
    """`node` under each of `keys` in turn, outermost first."""
    for key in reversed(list(keys)):
        node = mapping([(scalar(key, line), node)], line)
    return node

"""The JSON that `ansible-inventory --list` and inventory scripts print, as the YAML that says the same."""

import json
import re
from collections.abc import Callable, Iterator

import yaml

from hermes_ops.inventory import nodes
from hermes_ops.inventory.mistakes import Unusable
from hermes_ops.inventory.values import Document

_META = "_meta"
_ESCAPES = re.compile(r"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")


def as_yaml(text: str) -> str:
    """JSON is YAML, but for how it escapes an emoji."""
    return _ESCAPES.sub(lambda pair: pair[0] if pair[0] == "\\\\" else json.loads(f'"{pair[0]}"'), text)


def is_listing(root: yaml.Node) -> bool:
    """The YAML form has no lists where hosts and groups are named."""
    return any(
        key.value == _META or any(isinstance(part, yaml.SequenceNode) for part in _named(group))
        for key, group in root.value
    )


def _named(group: yaml.Node) -> list[yaml.Node]:
    if not isinstance(group, yaml.MappingNode):
        return [group]
    return [part for key, part in group.value if key.value in ("hosts", "children")]


def read(
    document: Document, root: yaml.Node, ask: Callable[[str], yaml.Node | None] | None = None
) -> Iterator[yaml.Node]:
    """`ask` gives one host's variables, for a script that prints no _meta."""
    groups = document.entries(root, "")
    meta = _entries(document, groups.pop(_META)[1]) if _META in groups else {}
    known = _entries(document, meta["hostvars"][1]) if "hostvars" in meta else {}
    seen: set[str] = set()

    def variables(name: yaml.Node) -> yaml.Node | None:
        if name.value in seen:
            return None
        seen.add(name.value)
        if ask and "hostvars" not in meta:
            return ask(name.value)
        return known[name.value][1] if name.value in known else None

    for key, group in groups.values():
        line = document.place(key).line
        listed = isinstance(group, yaml.SequenceNode)
        parts = {"hosts": (nodes.scalar("hosts", line), group)} if listed else _entries(document, group)
        for part, (label, names) in parts.items():
            if part in ("hosts", "children") and isinstance(names, yaml.SequenceNode):
                empty = nodes.mapping([], line)
                members = [
                    (name, (part == "hosts" and variables(name)) or empty) for name in _names(document, names)
                ]
                parts[part] = label, nodes.mapping(members, line)
        yield nodes.mapping([(key, nodes.mapping(parts.values(), line))], line)


def _entries(document: Document, node: yaml.Node) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode):
        raise Unusable(document.place(node), "expected a JSON object, as `ansible-inventory --list` prints.")
    return document.entries(node, "")


def _names(document: Document, names: yaml.Node) -> list[yaml.Node]:
    for name in names.value:
        if not isinstance(name, yaml.ScalarNode):
            raise Unusable(document.place(name), "expected a name.")
    return list({name.value: name for name in names.value}.values())

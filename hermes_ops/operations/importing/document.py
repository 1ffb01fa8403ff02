"""The imported inventory as text, and taking out of it what does not hold."""

import copy
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml
from msgspec import Struct, field

from hermes_ops.hermes.names import DEFAULT_PROFILE, slug
from hermes_ops.inventory.values import has_jinja
from hermes_ops.model.result import HostResult
from hermes_ops.resources.observed import ABSENT, dig

Tree = dict[str, Any]
Key = str | int
_HEADER = """\
# Written by `hermes-ops import`. It declares what was already so: `hermes-ops plan` shows no change.
# Whatever is not named here is left alone.
# {required: true} is a secret that stays on its host. !unsafe is a host's own text, never a template.
# `firewall: external` and `supervisor: external` leave those to you. Remove one to have it managed.
"""
_MOST_INLINE_LINES = 12
_BY_NAME = ("env", "config", "peers", "routines")  # of these, one member goes. Any other key goes whole
_KEY_OF = {
    "routine": "routines",
    "peer": "peers",
    "cwd": "config",
    "bind": "api_server",
    "multiplex": "gateway",
}


class Theirs(str):
    """Text that someone, or a bot, wrote on a host."""


class Entry(Struct):
    variables: Tree
    notes: list[str] = field(default_factory=list)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        tag = "!unsafe" if isinstance(text, Theirs) or has_jinja(text) else "tag:yaml.org,2002:str"
        return self.represent_scalar(tag, str(text), "|" if "\n" in text else None)

    def represent_tree(self, tree: Tree) -> yaml.Node:
        """A few plain values go on one line."""
        is_short = len(str(tree)) < 80 and not any(isinstance(v, dict | list | Theirs) for v in tree.values())
        return self.represent_mapping(
            "tag:yaml.org,2002:map", tree, flow_style=is_short and None not in tree.values()
        )


_Dumper.add_representer(dict, _Dumper.represent_tree)
_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(Theirs, _Dumper.represent_text)


def plain(entries: dict[str, Entry]) -> str:
    return _dump({"all": {"hosts": {name: entry.variables for name, entry in entries.items()}}})


def files(entries: dict[str, Entry], output: Path | None) -> dict[Path, str]:
    hosts = {name: copy.deepcopy(entry.variables) for name, entry in entries.items()}
    souls = dict(_long_souls(hosts, output)) if output else {}
    shells = [v.setdefault("hermes", {}) for v in hosts.values() if v.get("ansible_connection") != "http"]
    common = _lift(shells, ("fleet", "config", "env", "gateway")) if len(shells) > 1 else {}
    text = (
        _HEADER
        + "all:\n"
        + (indent(_dump({"vars": {"hermes": common}}), "  ") if common else "")
        + "  hosts:\n"
    )
    for name, variables in hosts.items():
        notes = "".join(f"# {ascii(note)[1:-1]}\n" for note in entries[name].notes)
        stated = {key: value for key, value in variables.items() if value}
        text += indent(notes + _dump({name: stated or None}), "    ", lambda line: line != "\n")
    return {output or Path("-"): text, **souls}


def drop_lines(entries: dict[str, Entry], text: str, mistakes: dict[int, str]) -> None:
    paths = dict(_paths_by_line(yaml.compose(text), ()))
    # From the end, so that the positions in lists still hold.
    for line, why in sorted(mistakes.items(), reverse=True):
        path = paths.get(line, ())
        host = str(path[2]) if len(path) > 2 else ""
        if host in entries and not _drop(entries[host], path[3:], why) and len(path) < 5:
            del entries[host]


def drop_causes(entry: Entry, planned: HostResult) -> bool:
    """Whether anything could be taken out."""
    causes = [(c.profile, c.resource, c.name, "apply would change it") for c in planned.changes]
    causes += [(c.profile, c.name, "", c.detail) for c in planned.checks if c.status == "fail"]
    dropped = False
    for profile, resource, name, why in causes:
        above: tuple[Key, ...] = (
            ("hermes",) if profile == DEFAULT_PROFILE else ("hermes", "profiles", profile)
        )
        key, name = _KEY_OF.get(resource, resource), "terminal" if resource == "cwd" else name
        if key == "peers":
            trees = {("hermes",): entry.variables["hermes"]} | {
                ("hermes", "profiles", each): tree
                for each, tree in entry.variables["hermes"].get("profiles", {}).items()
            }
            for place, tree in trees.items():
                for at in reversed(
                    [at for at, peer in enumerate(tree.get("peers", ())) if _peer_name(peer) == name]
                ):
                    dropped |= _drop(entry, (*place, key, at), why)
        else:
            member = (
                (name.partition(".")[0] if key == "config" else name,) if name and key in _BY_NAME else ()
            )
            dropped |= _drop(entry, (*above, key, *member), why)
    return dropped


def _peer_name(peer: Any) -> str:
    return slug(peer) if isinstance(peer, str) else peer.get("name") or slug(peer["to"])


def _drop(entry: Entry, path: tuple[Key, ...], why: str) -> bool:
    depth = 3 if path[1:2] == ("profiles",) else 1
    path = path[: depth + (2 if path[depth : depth + 1] and path[depth] in _BY_NAME else 1)]
    parent = dig(entry.variables, path[:-1]) if len(path) > 1 and path[0] == "hermes" else ABSENT
    last: Any = path[-1] if path else ""
    if not (isinstance(parent, list) and isinstance(last, int)) and not (
        isinstance(parent, dict) and last in parent
    ):
        return False
    gone = parent.pop(last)
    if not parent and len(path) > depth + 1:
        del dig(entry.variables, path[:-2])[path[-2]]
    what = f"the peer {_peer_name(gone)}" if isinstance(last, int) else ".".join(map(str, path[1:]))
    entry.notes.append(f"Left out: {what} ({why.rstrip('.')}).")
    return True


def _paths_by_line(node: Any, path: tuple[Key, ...]) -> Iterator[tuple[int, tuple[Key, ...]]]:
    if isinstance(node, yaml.MappingNode):
        for key, member in node.value:
            yield key.start_mark.line + 1, (*path, key.value)
            yield from _paths_by_line(member, (*path, key.value))
    elif isinstance(node, yaml.SequenceNode):
        for at, item in enumerate(node.value):
            yield item.start_mark.line + 1, (*path, at)
            yield from _paths_by_line(item, (*path, at))


def _lift(trees: list[Tree], keys: tuple[str, ...]) -> Tree:
    """Moves out what all of them say alike."""
    common = {}
    for key in (key for key in keys if all(key in tree for tree in trees)):
        values = [tree[key] for tree in trees]
        if all(value == values[0] for value in values):
            common[key] = [tree.pop(key) for tree in trees][-1]
        elif all(isinstance(value, dict) for value in values) and (shared := _lift(values, tuple(values[0]))):
            common[key] = shared
            for tree in (tree for tree in trees if not tree[key]):
                del tree[key]
    return common


def _long_souls(hosts: dict[str, Tree], output: Path) -> Iterator[tuple[Path, str]]:
    for host, variables in hosts.items():
        own = variables.get("hermes", {})
        for profile, tree in {DEFAULT_PROFILE: own, **own.get("profiles", {})}.items():
            if tree.get("soul", "").count("\n") > _MOST_INLINE_LINES:
                file = f"files/{slug(output.stem)}/{host.replace('/', '-')}/{profile}.md"
                yield output.parent / file, str(tree["soul"])
                tree["soul"] = {"file": file}


def _dump(tree: Tree) -> str:
    return yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)

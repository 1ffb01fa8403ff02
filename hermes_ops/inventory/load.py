"""From files to an Inventory, or to every mistake in them."""

import gc
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from hermes_ops.inventory import clashes
from hermes_ops.inventory.declared import Host, Inventory, Lookup, LookupFailed
from hermes_ops.inventory.declared_bots import Skill
from hermes_ops.inventory.groups import Groups
from hermes_ops.inventory.hosts import HostDraft, HostReader
from hermes_ops.inventory.mistakes import Mistakes, Place
from hermes_ops.inventory.outside import Outside
from hermes_ops.inventory.peers import PeerGraph
from hermes_ops.inventory.sources import Sources
from hermes_ops.inventory.tree import Tree


class Loaded(NamedTuple):
    """An inventory, with how it was written: for showing it, and for rendering more with its variables."""

    inventory: Inventory
    groups: Groups
    drafts: Mapping[str, HostDraft]
    outside: Outside


def load(sources: Sources | Path | None) -> Inventory:
    """Raises InventoryError. No secret's lookup is run."""
    if not isinstance(sources, Sources):
        sources = Sources((sources,) if sources else ())
    return load_as_written(sources).inventory


def load_as_written(sources: Sources) -> Loaded:
    gc.disable()  # nothing made here is garbage, and searching it takes half the time of a large inventory
    try:
        return _load(sources)
    finally:
        gc.freeze()
        gc.enable()


def _load(sources: Sources) -> Loaded:
    mistakes = Mistakes()
    tree = Tree(sources, mistakes)
    groups = Groups(tree, mistakes)
    if not tree.intact:
        mistakes.raise_any()  # what the unread file sets would show up as further mistakes
    if not groups.hosts and not mistakes:
        mistakes.add(Place(tree.name), "lists no hosts. Start with `all: {hosts: {NAME: }}`.")
    outside = Outside(tree.folder, sources.vault_ids)
    reader = HostReader(outside, mistakes)
    drafts = {name: reader.read(member) for name, member in groups.hosts.items()}
    links = PeerGraph(drafts, groups.members, mistakes).links()
    clashes.check(drafts, links, mistakes)
    mistakes.raise_any()
    hosts = {name: draft.host for name, draft in drafts.items()}
    return Loaded(Inventory(tree.folder, hosts, groups.members, links), groups, drafts, outside)


def failed_lookups(host: Host) -> list[str]:
    """Runs the host's lookups, each once in a run."""
    failures = []
    for lookup in lookups(host):
        try:
            lookup.secret()
        except LookupFailed as failure:
            failures.append(str(failure))
    return failures


def lookups(host: Host) -> Iterator[Lookup]:
    """Every secret of the host that waits to be fetched, under whichever key."""
    waiting: list[object] = [host]
    while waiting:
        data = waiting.pop()
        if isinstance(data, Lookup):
            yield data
        elif isinstance(data, Struct):
            waiting += astuple(data)[::-1]
        elif isinstance(data, dict | list | tuple) and not isinstance(data, Skill):
            waiting += reversed(data.values() if isinstance(data, dict) else data)

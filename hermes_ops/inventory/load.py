"""From files to an Inventory, or to every mistake in them."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from hermes_ops.inventory import clashes
from hermes_ops.inventory.declared import Host, Inventory, Lookup
from hermes_ops.inventory.files import Files, find
from hermes_ops.inventory.groups import Groups
from hermes_ops.inventory.hosts import HostReader
from hermes_ops.inventory.mistakes import Mistakes, Place
from hermes_ops.inventory.outside import Outside
from hermes_ops.inventory.peers import PeerGraph
from hermes_ops.inventory.rendering import Deferred


def load(path: Path | None) -> Inventory:
    """Raises InventoryError. No secret's lookup is run."""
    path = find(path)
    mistakes = Mistakes()
    files = Files(path, mistakes)
    groups = Groups(files, mistakes)
    if not files.intact:
        mistakes.raise_any()  # what the unread file sets would show up as further mistakes
    if not groups.hosts and not mistakes:
        mistakes.add(Place(path.name), "lists no hosts. Start with `all: {hosts: {NAME: }}`.")
    reader = HostReader(Outside(files.folder), mistakes)
    drafts = {name: reader.read(member) for name, member in groups.hosts.items()}
    links = PeerGraph(drafts, groups.members, mistakes).links()
    clashes.check(drafts, links, mistakes)
    mistakes.raise_any()
    return Inventory(
        files.folder, {name: draft.host for name, draft in drafts.items()}, groups.members, links
    )


def lookups(host: Host) -> Iterator[Lookup]:
    for profile in host.profiles.values():
        key = profile.api_server and profile.api_server.key
        yield from _lookups_in([profile.env, profile.config, key, profile.soul and profile.soul.text])


def _lookups_in(data: object) -> Iterator[Lookup]:
    if isinstance(data, Deferred):
        yield data
    elif isinstance(data, Mapping | list):
        for member in data.values() if isinstance(data, Mapping) else data:
            yield from _lookups_in(member)

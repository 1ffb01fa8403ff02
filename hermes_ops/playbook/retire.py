"""`retire: true`: the fleet as it is to be without some hosts."""

from msgspec.structs import replace

from hermes_ops.inventory.declared import Host, Inventory
from hermes_ops.model.check import Check

LEFT_UNDONE = Check(
    "retire",
    "fail",
    "It is away, so its port, its peers and its key are as they were.",
    "Run this again when it is up, before you take anything out of the inventory.",
    "away",
)


def without(inventory: Inventory, names: set[str]) -> Inventory:
    """They stay in it, with no connections and their API servers closed."""
    hosts = {name: _closed(host) if name in names else host for name, host in inventory.hosts.items()}
    links = (link for link in inventory.links if names.isdisjoint((link.caller.host, link.destination.host)))
    return replace(inventory, hosts=hosts, links=tuple(links))


def roles(inventory: Inventory, names: set[str]) -> dict[str, dict[str, object]]:
    """The variables of each host that this concerns."""
    called = {link.destination.host for link in inventory.links if link.caller.host in names}
    callers = {link.caller.host for link in inventory.links if link.destination.host in names}
    return {
        name: {"retired": name in names, "key_was_known": name in called and name not in names}
        for name in inventory.hosts
        if name in names or name in called or name in callers
    }


def _closed(host: Host) -> Host:
    profiles = {
        name: replace(profile, api_server=profile.api_server and replace(profile.api_server, enabled=False))
        for name, profile in host.profiles.items()
    }
    return replace(host, profiles=profiles)

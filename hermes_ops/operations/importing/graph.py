"""Matching the peers that hosts have stored to the listeners of other hosts."""

from collections import defaultdict
from typing import Any
from urllib.parse import urlsplit

from hermes_ops.hermes import api
from hermes_ops.hermes.names import peer_key_variable, slug
from hermes_ops.inventory.addresses import is_loopback
from hermes_ops.inventory.declared import Bot
from hermes_ops.model.address import is_wildcard
from hermes_ops.operations.importing.document import Entry
from hermes_ops.operations.importing.profiles import Reading, hostname_in
from hermes_ops.resources import gateway, listener, peers
from hermes_ops.resources.observed import dig


def connect(readings: dict[str, Reading], entries: dict[str, Entry]) -> None:
    listeners = _Listeners(readings)
    for host, reading in readings.items():
        for profile in (name for name, found in reading.observed.facts.profiles.items() if found.exists):
            for name, url in peers.stored(reading.observed, profile).items():
                caller, far = Bot(host, profile), listeners.called(Bot(host, profile), name, url)
                if far is None:
                    entries[host].notes.append(
                        f"Left alone: the peer {name} of {caller}, which is outside this fleet."
                    )
                    continue
                _call_by(_declared(entries, far), readings[far.host], far, url)
                note = dig(reading.observed.yaml(profile), ("bot_peers", name, "note"))
                fields = {
                    "name": name != slug(str(far)) and name,
                    "note": reading.text(note, f"the note on {name}"),
                }
                stated = {key: value for key, value in fields.items() if value}
                _declared(entries, caller).setdefault("peers", []).append(
                    {"to": str(far), **stated} if stated else str(far)
                )
    for host in readings:
        _name_address(entries[host].variables["hermes"])


def _declared(entries: dict[str, Entry], bot: Bot) -> dict[str, Any]:
    tree: dict[str, Any] = entries[bot.host].variables["hermes"]
    return tree if bot == Bot(bot.host) else tree["profiles"][bot.profile]


class _Listeners:
    """Every listener of the fleet, by its URL and by its key."""

    def __init__(self, readings: dict[str, Reading]) -> None:
        self._readings = readings
        self._by_url: dict[str, list[Bot]] = defaultdict(list)
        self._by_key: dict[str | None, list[Bot]] = defaultdict(list)
        for host, reading in readings.items():
            for profile, bound in reading.listeners.items():
                served = gateway.serving(reading.observed, profile) != profile
                self._by_url[api.url(*bound) + (api.prefix(profile) if served else "")].append(
                    Bot(host, profile)
                )
                if key := listener.effective(reading.observed, profile).key:
                    self._by_key[key.fingerprint].append(Bot(host, profile))

    def called(self, caller: Bot, name: str, url: str) -> Bot | None:
        """By address, or else by whose key the caller holds, as behind a proxy."""
        own, hostname = self._readings[caller.host], hostname_in(url) or ""
        key = own.observed.facts.profiles[caller.profile].env.fingerprints.get(peer_key_variable(name))
        address = own.found.resolved.get(hostname, hostname)
        at_url = self._by_url[url.rstrip("/").replace(hostname, address, 1)]
        matches = [
            far for far in at_url if far.host == caller.host or not is_loopback(address)
        ] or self._by_key[key]
        return matches[0] if len(matches) == 1 and matches[0] != caller else None


def _call_by(declared: dict[str, Any], reading: Reading, far: Bot, url: str) -> None:
    """Where callers use a name or a proxy, the inventory has to say so, or apply would rewrite their URLs."""
    bound, parts = reading.listeners[far.profile], urlsplit(url)
    direct = parts.scheme == "http" and parts.netloc == str(bound)
    if not direct and not (parts.username or parts.query):
        declared["api_server"].setdefault("url", url.rstrip("/"))


def _name_address(declared: dict[str, Any]) -> None:
    """The one address that its listeners bind is the host's, and then need not be repeated."""
    servers = [
        tree["api_server"]
        for tree in (declared, *declared.get("profiles", {}).values())
        if "api_server" in tree
    ]
    binds = {server["bind"] for server in servers if "bind" in server}
    if len(binds) == 1 and not is_loopback(bind := binds.pop()) and not is_wildcard(bind):
        declared.setdefault("address", bind)
    for server in servers:
        if server.get("bind") == declared.get("address", api.DEFAULT_BIND):
            del server["bind"]

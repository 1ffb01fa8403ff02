"""Matching the peers that hosts have stored to the listeners of other hosts."""

import ipaddress
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from hermes_ops.hermes import api
from hermes_ops.hermes.names import peer_key_variable, slug
from hermes_ops.inventory.declared import Bot
from hermes_ops.operations.importing.document import Entry
from hermes_ops.operations.importing.profiles import Reading, hostname_in
from hermes_ops.resources import gateway, listener, peers
from hermes_ops.resources.observed import dig


def connect(readings: dict[str, Reading], entries: dict[str, Entry]) -> None:
    for host, reading in readings.items():
        for profile in (name for name, found in reading.observed.facts.profiles.items() if found.exists):
            for name, url in peers.stored(reading.observed, profile).items():
                caller, far = Bot(host, profile), _destination(readings, Bot(host, profile), name, url)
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


def _destination(readings: dict[str, Reading], caller: Bot, name: str, url: str) -> Bot | None:
    """By address, or else by whose key the caller holds, as behind a proxy."""
    own = readings[caller.host]
    key = own.observed.facts.profiles[caller.profile].env.fingerprints.get(peer_key_variable(name))
    hostname = hostname_in(url) or ""
    by_address, by_key = [], []
    for far, reading in _listening(readings):
        served = gateway.serving(reading.observed, far.profile) != far.profile
        bound, path = reading.listeners[far.profile], api.prefix(far.profile) if served else ""
        called = url.rstrip("/").replace(hostname, own.found.resolved.get(hostname, hostname), 1)
        if called == api.url(*bound) + path and (far.host == caller.host or not _is_loopback(bound.host)):
            by_address.append(far)
        held = listener.effective(reading.observed, far.profile).key
        by_key += [far] if held and held.fingerprint == key else []
    matches = by_address or by_key
    return matches[0] if len(matches) == 1 and matches[0] != caller else None


def _listening(readings: dict[str, Reading]) -> Iterator[tuple[Bot, Reading]]:
    return (
        (Bot(host, profile), reading) for host, reading in readings.items() for profile in reading.listeners
    )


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
    if len(binds) == 1 and not _is_loopback(bind := binds.pop()) and bind not in ("0.0.0.0", "::"):
        declared.setdefault("address", bind)
    for server in servers:
        if server.get("bind") == declared.get("address", api.DEFAULT_BIND):
            del server["bind"]


def _is_loopback(address: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(address).is_loopback
    return address == "localhost"

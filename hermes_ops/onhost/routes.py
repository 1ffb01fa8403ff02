"""How this host reaches others, and which of its addresses are an overlay network's."""

from __future__ import annotations

import errno
import re
import socket
from typing import Literal, NamedTuple

from hermes_ops.model.address import Address
from hermes_ops.onhost import account

_PATIENCE = 4  # Linux takes 3 s to find that a neighbour is not there
_OVERLAY = r"tailscale|zt|feth|wg|utun"


class Reach(NamedTuple):
    # `refused` is a route too: the far host said that nothing listens yet.
    outcome: Literal["open", "refused", "silent", "no_route", "no_name"]
    address: str | None = None
    source: str | None = None


def source_for(address: Address) -> str | None:
    """The address from which this host would call. A UDP socket tells without sending anything."""
    try:
        with socket.socket(
            socket.AF_INET6 if ":" in address.host else socket.AF_INET, socket.SOCK_DGRAM
        ) as s:
            s.connect(address)
            return str(s.getsockname()[0])
    except OSError:
        return None


def route_to(address: Address) -> Reach:
    """Opens a connection and sends nothing on it."""
    try:
        found = socket.getaddrinfo(*address, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return Reach("no_name")
    for *_, place in found:
        target = Address(str(place[0]), address.port)
        if source := source_for(target):
            return Reach(_knock(target), target.host, source)
    return Reach("no_route")


def _knock(address: Address) -> Literal["open", "refused", "silent", "no_route"]:
    try:
        socket.create_connection(address, _PATIENCE).close()
    except ConnectionRefusedError:
        return "refused"
    except OSError as error:
        return "no_route" if error.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH) else "silent"
    return "open"


def overlays(addresses: list[str]) -> dict[str, str]:
    """The interface of each one that is Tailscale's, ZeroTier's or WireGuard's."""
    if ip := account.which("ip", "/usr/sbin", "/sbin"):
        listing, heading = account.run([ip, "-d", "address"]).out, r"(?m)^\d+: ([^:@\s]+)"
    else:
        listing, heading = account.run(["/sbin/ifconfig"]).out, r"(?m)^([^:\s]+):"
    _, *parts = re.split(heading, listing)
    return {
        address: name
        for name, text in zip(parts[::2], parts[1::2])
        if re.match(_OVERLAY, name) or re.search(r"(?m)^\s+wireguard\b", text)
        for address in re.findall(r"inet6? ([0-9a-f.:]+)", text)
        if address in addresses
    }

"""What `import` needs to know besides a host's facts. It only reads."""

from __future__ import annotations

import os
import socket
from contextlib import suppress
from typing import NamedTuple

from hermes_ops.hermes.serve import DEFAULT_PORT
from hermes_ops.model.address import Address
from hermes_ops.model.errors import HostError
from hermes_ops.model.facts import Site, Supervision
from hermes_ops.model.serve import Server
from hermes_ops.onhost import account, network, serve
from hermes_ops.onhost.home import open_home
from hermes_ops.onhost.supervisors import choose


class Discovery(NamedTuple):
    server: Server | None  # its `hermes serve`
    controllable: list[str]  # the profiles whose gateways we could restart
    resolved: dict[str, str]  # the address of each name that its peers' URLs use
    secret: list[bool]  # for each text, whether it holds one of this home's secrets


def discover(site: Site, gateways: dict[str, Supervision], names: list[str], texts: list[str]) -> Discovery:
    home, controllable, resolved = open_home(site), [], {}
    for profile, supervision in gateways.items():
        with suppress(HostError):
            choose.control(home, profile, supervision).prepare(False)
            controllable.append(profile)
    for name in names:
        with suppress(OSError, UnicodeError):
            resolved[name] = socket.gethostbyname(name)
    servers = [each for each in serve.running(home) if each.profile == "default" and each.port]
    server = next(iter(servers), None) or _out_of_sight()
    return Discovery(server, controllable, resolved, [home.mask(text) != text for text in texts])


def _out_of_sight() -> Server | None:
    """One in a container or another account, which shows only by answering on this machine's addresses."""
    reached_at = os.environ.get("SSH_CONNECTION", "").split()[2:3]
    listed = account.run(["hostname", "-I"]).out.split()
    for address in filter(None, map(network.own_address, ["127.0.0.1", "tailscale", *reached_at, *listed])):
        listener = Address(address, DEFAULT_PORT)
        if network.is_busy(listener) and serve.status(listener):
            return Server(0, "", "default", ["serve"], DEFAULT_PORT, [listener], Supervision("external"))
    return None

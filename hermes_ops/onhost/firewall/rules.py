"""Gates as text for nftables and systemd. Every address is parsed first, so nothing else gets into a rule."""

from __future__ import annotations

import ipaddress
from typing import Any

from hermes_ops.model.firewall import Gate

# Ahead of Docker's address translation, so a published port is covered too. A drop is final, whatever
# any other table accepts; an accept only hands the packet on to them.
HOOK = "type filter hook prerouting priority -150; policy accept;"

# nftables.service flushes every table as it starts, so ours follows it each time.
_UNIT = """\
[Unit]
Description=Close Hermes's API ports to all but their callers
DefaultDependencies=no
After=nftables.service
PartOf=nftables.service
ReloadPropagatedFrom=nftables.service
Wants=network-pre.target
Before=network-pre.target sysinit.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={nft} -f {file}
ExecReload={nft} -f {file}

[Install]
WantedBy={wanted_by}
"""
WANTED_BY = ("sysinit.target", "nftables.service")


def file_of(table: str) -> str:
    return f"/etc/hermes-ops/{table}.nft"


def unit_of(table: str) -> str:
    return f"{table.replace('_', '-')}.service"


def links_of(table: str) -> list[str]:
    return [f"/etc/systemd/system/{target}.wants/{unit_of(table)}" for target in WANTED_BY]


def boot_files(table: str, gates: list[Gate], nft: str) -> dict[str, str]:
    unit = _UNIT.format(nft=nft, file=file_of(table), wanted_by=" ".join(WANTED_BY))
    return {file_of(table): script(table, gates), f"/etc/systemd/system/{unit_of(table)}": unit}


def script(table: str, gates: list[Gate]) -> str:
    """Replaces the table in one step, whether or not it is there. Without gates it removes it."""
    lines = ["# Written by hermes-ops, format 1.", f"table inet {table}", f"delete table inet {table}"]
    if gates:
        body = [f"        {line}" for line in (HOOK, *chain(gates))]
        lines += [f"table inet {table} {{", "    chain api {", *body, "    }", "}"]
    return "\n".join([*lines, ""])


def chain(gates: list[Gate]) -> list[str]:
    lines = ['iifname "lo" accept']
    for gate in gates:
        to = destination(gate)
        match = f"{_family(to)} daddr {to}" if to else "fib daddr type local"
        match += f" tcp dport {gate.port:d}"
        for family in ("ip", "ip6"):
            if allowed := [network for network in networks(gate) if _family(network) == family]:
                lines.append(f"{match} {family} saddr {{ {', '.join(allowed)} }} accept")
        lines.append(f"{match} drop")
    return lines


def destination(gate: Gate) -> str | None:
    """None for every address of the machine."""
    address = ipaddress.ip_address(_unscoped(gate.host))
    return None if address.is_unspecified else str(address)


def networks(gate: Gate) -> list[str]:
    """Without overlaps, which nftables refuses in a set."""
    parsed: list[Any] = [ipaddress.ip_network(_unscoped(source.network)) for source in gate.sources]
    return [
        str(network if network.num_addresses > 1 else network.network_address)
        for version in (4, 6)
        for network in ipaddress.collapse_addresses(each for each in parsed if each.version == version)
    ]


def _unscoped(network: str) -> str:
    """An IPv6 zone is free text."""
    address, slash, length = network.partition("/")
    return address.partition("%")[0] + slash + length


def _family(network: str) -> str:
    return "ip6" if ":" in network else "ip"

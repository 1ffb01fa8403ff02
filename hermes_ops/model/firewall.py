"""Who may reach the API ports of one Hermes home."""

from __future__ import annotations

from typing import NamedTuple


class Source(NamedTuple):
    network: str  # an IP address or network
    name: str  # the calling host, or "allow_from"


class Gate(NamedTuple):
    """One port, closed to all but its sources and the machine itself."""

    profile: str
    host: str
    port: int
    sources: list[Source]

    @property
    def socket(self) -> tuple[str, int]:
        return self.host, self.port


class FirewallFacts(NamedTuple):
    table: str
    gates: list[Gate]  # as last applied
    obstacle: str | None = None  # why nftables cannot be used here
    drift: str | None = None  # how the machine differs from `gates`
    ufw: bool = False
    boots: bool = True  # something loads the rules at boot


class FirewallStep(NamedTuple):
    gates: list[Gate]
    closing: list[Gate]  # each stays for as long as its port is open

"""A host at a glance."""

from __future__ import annotations

from typing import NamedTuple


class GatewayState(NamedTuple):
    profile: str
    supervisor: str
    pid: int | None
    current_code: bool | None  # whether it runs what is on disk
    listeners: list[str]
    platforms: dict[str, str]
    restart_owed: bool
    restarts: int
    looping: bool


class HostState(NamedTuple):
    version: str
    profiles: list[str]
    gateways: list[GatewayState]
    serve: list[str]  # its listeners
    drift: int  # changes that apply would make

"""One line of a plan."""

from __future__ import annotations

from typing import Literal, NamedTuple

Action = Literal["create", "update", "delete", "start", "restart", "stop"]

REPLACES_A_SECRET = "REPLACES A SECRET that the host has. Check that yours is the current one"


class Change(NamedTuple):
    profile: str
    resource: str
    name: str
    action: Action
    diff: tuple[str, ...] = ()  # lines that start with + or -, secrets already masked
    note: str | None = None

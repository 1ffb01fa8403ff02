"""`hermes serve` on a host: what is asked about it, what was seen, and what is to be done."""

from __future__ import annotations

from typing import NamedTuple

from hermes_ops.model.address import Address
from hermes_ops.model.facts import Supervision
from hermes_ops.model.secret import Secret


class Server(NamedTuple):
    """A `hermes serve` or `hermes dashboard` that is alive."""

    pid: int
    identity: str  # differs for every start
    profile: str
    arguments: list[str]  # from the verb on
    port: int  # as asked for; 0 is any free one
    listeners: list[Address]
    supervision: Supervision  # `external` is never signalled

    def __str__(self) -> str:
        return f"{self.arguments[0]} on {', '.join(map(str, self.listeners)) or f'port {self.port}'}"


class Login(NamedTuple):
    """What the inventory knows to get into a serve."""

    username: str | None = None
    password: Secret | None = None
    token: Secret | None = None

"""One host's changes, as a request that the host can finish or undo by itself."""

from __future__ import annotations

from typing import Literal, NamedTuple, Union

from hermes_ops.model.address import Address
from hermes_ops.model.chores import Chore, CopyOf
from hermes_ops.model.facts import Query, Supervision
from hermes_ops.model.firewall import FirewallStep
from hermes_ops.model.record import Claim, Place, Stamp
from hermes_ops.model.secret import Secret


class HostKey(NamedTuple):
    """An API key that the host provides: the good one that its gateway was started with, or a new one."""

    fresh: bool = False  # a new one in any case


EnvValue = Union[Secret, HostKey, CopyOf, None]


class GatewayStep(NamedTuple):
    profile: str
    # `enable` leaves the process alone; `owe` only remembers a restart that is not ours to make.
    action: Literal["start", "restart", "stop", "enable", "owe"]
    supervision: Supervision
    reasons: list[str]
    persist: bool = False  # declared running, so it must also start after a reboot
    opens: Address | None = None  # must listen here afterwards, and take the key
    closes: int | None = None  # must not listen on this port afterwards


class ServeStep(NamedTuple):
    action: Literal["start", "restart", "stop", "enable"]
    supervision: Supervision
    reasons: list[str]
    opens: Address | None = None  # must listen here afterwards


class Edits(NamedTuple):
    create: list[str]  # profiles
    files: dict[tuple[str, str], str | None]  # by profile and file name; None removes the file
    env: dict[str, dict[str, EnvValue]]
    gateways: list[GatewayStep]
    claims: list[Claim]
    released: list[Place]
    unproven: list[tuple[str, str]]
    chores: list[Chore]
    serve: ServeStep | None = None
    firewall: FirewallStep | None = None

    @classmethod
    def none(cls) -> Edits:
        return cls([], {}, {}, [], [], [], [], [])


class Transaction(NamedTuple):
    query: Query
    expected: dict[str, str]  # the stamps of the profiles that were planned on
    record_stamp: str
    edits: Edits
    fleet: str | None
    stamp: Stamp
    stale: bool  # the checkout lacks the record's last commit, which therefore stays
    summary: list[str]
    reversals: list[Claim]  # dropping these undoes the edits
    undoes: str | None  # the run that this rolls back
    drain_timeout: float

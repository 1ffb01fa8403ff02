"""An update: what a host is told to do, and what came of it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from hermes_ops.model.check import Check
from hermes_ops.model.facts import Query
from hermes_ops.model.probe import Subject

Outcome = Literal[
    "updated",
    "available",
    "current",
    "pinned",
    "managed",
    "refused",
    "rolled back",
    "inconclusive",
    "failed",
    "unreachable",
    "skipped",
]


class Member(NamedTuple):
    """One of the homes that run a code tree."""

    query: Query
    subjects: list[Subject]


class Order(NamedTuple):
    members: list[Member]
    target: str | None  # a release, tag or commit. None leaves the code, and only restarts
    pinned: bool  # if not, a checkout goes through `hermes update`
    holder: str
    drain_timeout: float


class Baseline(NamedTuple):
    """How a home fared before, so that an old fault is not blamed on the update."""

    checks: list[Check]
    platforms: dict[str, list[str]]  # by gateway, those that were connected
    converted: bool  # its session store already had the newer form


class Report(NamedTuple):
    outcome: Outcome
    before: str
    after: str
    seconds: float
    checks: list[Check]


class Standing(NamedTuple):
    at_wanted: bool
    detached: bool  # a checkout that someone has pinned by hand
    source: str  # the same for hosts whose `latest` is
    unfinished: bool  # an update is under way, or was cut short
    unproven: bool  # its last update stands, and did not pass
    stale_serve: bool
    unseen: Report | None  # of an update that outlived its controller

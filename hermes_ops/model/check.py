"""One thing that was looked at, what was seen, and what to do about it."""

from __future__ import annotations

from typing import Literal, NamedTuple

CheckStatus = Literal["pass", "warn", "fail", "skip"]
Severity = Literal["high", "medium", "low"]


INCONCLUSIVE = "inconclusive"  # the reason of a failure that says nothing of a change


class Check(NamedTuple):
    name: str
    status: CheckStatus
    detail: str
    fix: str | None = None
    reason: str | None = None  # a stable word for scripts
    profile: str = "default"
    target: str | None = None  # the peer's name, for a check along a connection
    tokens: int = 0  # what its model turn cost
    severity: Severity | None = None  # of an audit's finding

    @property
    def blocks(self) -> bool:
        """Whether there is no point in probing further."""
        return self.status == "fail" and self.reason != "degraded"

    def skipping(self, name: str) -> Check:
        """The check that this failure keeps from running."""
        return Check(
            name,
            "skip",
            f"Not tried, because {self.name} failed.",
            None,
            self.reason,
            self.profile,
            self.target,
        )

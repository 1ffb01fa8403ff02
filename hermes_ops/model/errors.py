"""What ends one host's part in a run. Raised on a host, it is raised again on the controller."""

from __future__ import annotations

from typing import ClassVar, Literal

from hermes_ops.model.check import Check

HostStatus = Literal["ok", "changed", "failed", "refused", "unreachable", "skipped"]


class HostError(Exception):
    """The host failed. `name` is the check that it is reported under."""

    status: ClassVar[HostStatus] = "failed"

    def __init__(
        self,
        name: str,
        detail: str,
        fix: str | None = None,
        reason: str | None = None,
        profile: str = "default",
    ) -> None:
        super().__init__(detail)
        self.check = Check(name, "skip" if self.status == "skipped" else "fail", detail, fix, reason, profile)

    @classmethod
    def of(cls, check: Check) -> HostError:
        error = cls(check.name, check.detail)
        error.check = check
        return error


class Refused(HostError):
    """A guard said no, and nothing was changed."""

    status = "refused"


class Unreachable(HostError):
    status = "unreachable"


class Skipped(HostError):
    status = "skipped"


class BadLine(Exception):
    """Why a file cannot be read or edited, and where. Never quotes the file."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"

"""What a run did on each host. Text, JSON and the exit code all derive from this."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from hermes_ops.model.change import Change
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostStatus

_RISING = ("ok", "skipped", "changed", "failed", "refused", "unreachable")


class Printed(NamedTuple):
    """How a command ended, under Ansible's names."""

    rc: int
    stdout: str
    stderr: str


class LogLine(NamedTuple):
    at: float  # seconds since the epoch
    profile: str
    text: str


class HostResult(NamedTuple):
    status: HostStatus
    changes: tuple[Change, ...] = ()
    checks: tuple[Check, ...] = ()
    details: Mapping[str, Any] = {}  # what only this command tells, by its key in the JSON

    @property
    def ok(self) -> bool:
        return self.status in ("ok", "changed", "skipped")

    def then(self, later: HostResult) -> HostResult:
        """Both as one, with the status that matters more."""
        return HostResult(
            max(self.status, later.status, key=_RISING.index),
            self.changes + later.changes,
            self.checks + later.checks,
            {**self.details, **later.details},
        )


class Results(NamedTuple):
    command: str
    hosts: dict[str, HostResult]
    dry_run: bool = False
    details: Mapping[str, Any] = {}  # about the fleet as a whole

    @property
    def ok(self) -> bool:
        return all(result.ok for result in self.hosts.values())

    @property
    def has_changes(self) -> bool:
        return any(result.changes for result in self.hosts.values())


def as_data(value: object) -> Any:
    """Plain lists and mappings, with the fields of each value by name."""
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: as_data(member) for key, member in value.items()}
    return [as_data(member) for member in value] if isinstance(value, (list, tuple)) else value

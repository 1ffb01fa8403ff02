"""`logs`: the fleet's gateway logs, merged by time."""

import time
from collections.abc import Callable

from hermes_ops.inventory.declared import Bot, Host
from hermes_ops.model.result import LogLine, Results
from hermes_ops.onhost import logs as on_host
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session

Sourced = list[tuple[str, LogLine]]

_POLL_SECONDS = 0.5


class Logs:
    def __init__(self, profile: str | None, count: int) -> None:
        self._profile, self._count = profile, count
        self._cursors: dict[str, dict[str, on_host.Cursor]] = {}

    def recent(self, fleet: Fleet, hosts: list[Host]) -> Results:
        def job(session: Session, tally: Tally) -> None:
            session.observed()
            tally.details["log"] = self._read(session)

        return Results("logs", fleet.each(hosts, job))

    def follow(self, fleet: Fleet, hosts: list[Host], show: Callable[[Sourced], None]) -> Results:
        """After `recent`. Returns only when every host has been lost."""

        def job(session: Session, tally: Tally) -> None:
            while True:
                time.sleep(_POLL_SECONDS)
                show(merged({session.host.name: self._read(session)}))

        return Results("logs", fleet.each([host for host in hosts if host.name in self._cursors], job))

    def _read(self, session: Session) -> list[LogLine]:
        cursors = self._cursors.get(session.host.name)
        page = session.call(on_host.read, session.site, self._profile, self._count, cursors)
        self._cursors[session.host.name] = {**(cursors or {}), **page.cursors}
        return page.lines


def merged(by_host: dict[str, list[LogLine]]) -> Sourced:
    lines = [(str(Bot(host, line.profile)), line) for host, log in by_host.items() for line in log]
    return sorted(lines, key=lambda sourced: sourced[1].at)

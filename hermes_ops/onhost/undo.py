"""Going back to how a journal found the host, after a failure or a crash."""

from __future__ import annotations

from contextlib import suppress

from hermes_ops.model.errors import HostError
from hermes_ops.model.record import Debt
from hermes_ops.onhost import drain, gateway, journal, progress, record, restart
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.supervisors import choose
from hermes_ops.onhost.supervisors.base import Supervisor

_DRAIN_TIMEOUT = 120


def undo(home: Home, entry: journal.Journal, touched: dict[str, Supervisor]) -> str:
    """Returns a sentence on how far that went. `touched` has the gateways that a step has reached."""
    progress.say("undoing")
    reached = [(before, touched[before.profile]) for before in entry.gateways if before.profile in touched]
    with drain.Drain(home) as draining:
        # A gateway that did come up may have taken a turn since. One that is hung must not stop the undo.
        with suppress(HostError, OSError):
            draining.wait_for(
                [before.profile for before, _ in reached if _is_new(home, before)], _DRAIN_TIMEOUT
            )
        try:
            problems = _put_back(home, entry, reached)
        except OSError as error:
            return f"Undoing it failed too ({error.strerror}). The next apply finishes that."
    journal.close(home)
    return " ".join(["The changes were undone, but:", *problems]) if problems else "Everything was put back."


def _is_new(home: Home, before: journal.Before) -> bool:
    return gateway.identity(gateway.live(home, before.profile)) != before.process


def _put_back(
    home: Home, entry: journal.Journal, reached: list[tuple[journal.Before, Supervisor]]
) -> list[str]:
    problems = []
    # A service is stopped and disabled while its definition is still there.
    for before, supervisor in reached:
        try:
            if not before.process or not before.supervision.installed:
                supervisor.stop()
            supervisor.set_enabled(before.supervision.enabled)
        except HostError as error:
            problems.append(error.check.detail)
    problems += [
        f"{path} was edited meanwhile, and stays as it is." for path in journal.restore_files(home, entry)
    ]
    for before, supervisor in reached:
        try:
            if before.process and _is_new(home, before):
                _bring_back(supervisor if before.supervision.installed else _by_hand(home, before))
        except HostError as error:
            problems.append(f"The gateway of {before.profile} did not come back: {error.check.detail}")
    return problems


def settle(home: Home) -> None:
    """Clear up after a transaction that was killed. Call it under the lock."""
    entry = journal.load(home)
    if entry is None:
        return
    document = record.load(home)
    if record.last_id(document) < entry.id:
        progress.say("settling an interrupted apply")
        # Its service definitions stay: a gateway may be running under them by now.
        journal.restore_files(
            home, entry._replace(writes=[w for w in entry.writes if w.path.startswith(home.root + "/")])
        )
        for before in entry.gateways:
            now = gateway.live(home, before.profile)
            drain.clear_leftover(home, before.profile)
            if now and gateway.identity(now) != before.process:
                debt = Debt(gateway.identity(now), ["an interrupted apply was undone"])
                document["debts"][before.profile] = debt._asdict()
            elif before.process and not now and before.supervision.installed:
                _bring_back(choose.control(home, before.profile, before.supervision))
        record.save(home, document)
    journal.close(home)


def _by_hand(home: Home, before: journal.Before) -> Supervisor:
    return choose.control(home, before.profile, before.supervision._replace(kind="process"))


def _bring_back(supervisor: Supervisor) -> None:
    old = gateway.live(supervisor.home, supervisor.profile)
    supervisor.restart()
    restart.await_new_process(supervisor, old)

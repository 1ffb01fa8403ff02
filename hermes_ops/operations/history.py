"""`history` and `rollback`: listing past applies, and undoing one."""

from functools import partial

from hermes_ops.inventory.declared import Host
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError
from hermes_ops.model.history import PastApply
from hermes_ops.model.result import Results
from hermes_ops.onhost import history as on_host
from hermes_ops.operations import probe
from hermes_ops.operations.commit import commit, preview, settled_state
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.resources import rollback as planner


def history(fleet: Fleet, hosts: list[Host]) -> Results:
    def job(session: Session, tally: Tally) -> None:
        tally.details["history"] = _entries(session)

    return Results("history", fleet.each(hosts, job))


def rollback(fleet: Fleet, hosts: list[Host], run: str | None, dry_run: bool) -> Results:
    """Without `run`, the latest on any of these hosts, so that those it did not touch stay as they are."""
    listed = fleet.gather(hosts, _entries)
    standing = {name: _standing(entries) for name, entries in listed.items()}
    candidates = [entry for entries in standing.values() for entry in entries if run in (None, entry.run)]
    chosen = max(reversed(candidates), key=lambda entry: entry.at).run if candidates else None

    def job(session: Session, tally: Tally) -> None:
        entry = next((entry for entry in _standing(_entries(session)) if entry.run == chosen), None)
        if chosen is None:
            detail = f"There is no apply {run} to undo." if run else "There is no apply to undo."
            raise HostError("rollback", detail, "See `hermes-ops history`.", "no_such_apply")
        if entry is None:
            tally.checks.append(Check("rollback", "skip", f"It took no part in {chosen}."))
            return
        settled_state(session, tally, dry_run)
        reversals = session.call(on_host.reversals, session.site, session.query.salt, entry.run)
        enact = preview if dry_run else commit
        done = enact(fleet, session, tally, partial(planner.plan, entry, reversals))
        if not dry_run:
            probe.what_changed(session, tally, done)

    return Results("rollback", fleet.each(hosts, job), dry_run)


def _entries(session: Session) -> list[PastApply]:
    session.observed()
    return session.call(on_host.entries, session.site)


def _standing(entries: list[PastApply]) -> list[PastApply]:
    undone = {entry.undoes for entry in entries}
    return [entry for entry in entries if not entry.undoes and entry.run not in undone]

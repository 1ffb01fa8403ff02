"""Changing a host: lock, drain, check, journal, write, restart, prove; and undo if the proof fails."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from hermes_ops.hermes import layout
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError
from hermes_ops.model.facts import Facts, Query, Site
from hermes_ops.model.record import Debt
from hermes_ops.model.transaction import Edits, GatewayStep, Transaction
from hermes_ops.onhost import (
    facts,
    files,
    gateway,
    history,
    journal,
    progress,
    record,
    restart,
    undo,
    writes,
)
from hermes_ops.onhost.drain import Drain
from hermes_ops.onhost.home import Home, open_home
from hermes_ops.onhost.lock import locked
from hermes_ops.onhost.supervisors import choose
from hermes_ops.onhost.supervisors.base import Supervisor

# Each of these is imported only by a transaction that has such a part.
if TYPE_CHECKING:
    from hermes_ops.onhost.chores import Chores
    from hermes_ops.onhost.firewall.change import Firewall
    from hermes_ops.onhost.serve_change import ServeChange


class Outcome(NamedTuple):
    done: bool  # False: the host is no longer as planned on, and nothing was changed
    facts: Facts
    warnings: list[Check]


def commit(transaction: Transaction) -> Outcome:
    home = open_home(transaction.query.site)
    steps = [step for step in transaction.edits.gateways if step.action != "owe"]
    supervisors = {step.profile: choose.control(home, step.profile, step.supervision) for step in steps}
    with locked(home, transaction.stamp.by), Drain(home) as drain:
        undo.settle(home)
        warnings: list[Check] = []
        serve = _serve_change(home, transaction)
        if _still_holds(home, transaction):
            warnings += serve.prepare() if serve else []
            for step in steps:
                warnings += supervisors[step.profile].prepare(step.persist)
            drain.wait_for(
                [step.profile for step in steps if step.action != "enable"], transaction.drain_timeout
            )
        # Again, because a drain takes long, and the turns that it waited for may have edited files.
        done = _still_holds(home, transaction) and _carry_out(home, transaction, supervisors, drain, serve)
    return Outcome(done, facts.observe(transaction.query), warnings)


def settle(query: Query, holder: str) -> Facts:
    home = open_home(query.site)
    with locked(home, holder):
        undo.settle(home)
    return facts.observe(query)


def mark_proven(site: Site, holder: str, peers: list[tuple[str, str]]) -> None:
    home = open_home(site)
    with locked(home, holder):
        document = record.load(home)
        record.save(
            home, {**document, "unproven": [row for row in document["unproven"] if tuple(row) not in peers]}
        )


def _still_holds(home: Home, transaction: Transaction) -> bool:
    salt = transaction.query.salt
    same_profiles = all(
        facts.stamp(home, name, salt) == stamp for name, stamp in transaction.expected.items()
    )
    if transaction.edits.chores:
        from hermes_ops.onhost import chores

        same_profiles &= chores.still_hold(home, transaction.edits.chores)
    return same_profiles and record.stamp(record.load(home)) == transaction.record_stamp


def _serve_change(home: Home, transaction: Transaction) -> ServeChange | None:
    if transaction.edits.serve is None:
        return None
    from hermes_ops.onhost.serve_change import ServeChange

    return ServeChange(home, transaction.query.serve, transaction.edits.serve)


def _firewall(home: Home, edits: Edits) -> Firewall | None:
    if edits.firewall is None:
        return None
    from hermes_ops.onhost.firewall.change import Firewall

    return Firewall(home, edits.firewall)


def _chores(home: Home, edits: Edits, number: int) -> Chores | None:
    if not edits.chores:
        return None
    from hermes_ops.onhost.chores import Chores

    return Chores(home, edits.chores, number)


def _carry_out(
    home: Home,
    transaction: Transaction,
    supervisors: dict[str, Supervisor],
    drain: Drain,
    serve: ServeChange | None,
) -> bool:
    edits, document = transaction.edits, record.load(home)
    planned = writes.for_edits(home, edits, supervisors, serve.writes() if serve else {})
    if not _still_holds(home, transaction):  # so each write's old content is what was planned on
        return False
    processes = {step.profile: gateway.identity(gateway.live(home, step.profile)) for step in edits.gateways}
    steps = [step for step in edits.gateways if step.profile in supervisors]
    chores = _chores(home, edits, record.last_id(document) + 1)
    entry = journal.Journal(
        id=record.last_id(document) + 1,
        folders=writes.missing_folders(home, edits, planned),
        writes=planned,
        gateways=[journal.Before(step.profile, step.supervision, processes[step.profile]) for step in steps],
        chores=chores.notes() if chores else {},
    )
    debts = {
        step.profile: Debt(processes[step.profile], step.reasons)
        for step in edits.gateways
        if step.action == "owe"
    }
    touched: dict[str, Supervisor] = {}
    firewall = _firewall(home, edits)
    try:
        journal.save(home, entry)
        if firewall:
            firewall.before()
        progress.say("writing")
        for folder in entry.folders:
            os.mkdir(folder, 0o700)
        for write in planned:
            files.replace_unedited(*write)
        if chores:
            chores.write()
        _keep_replaced_souls(home, entry)
        history.keep(home, entry.id, transaction.reversals)
        committed = record.after(home, document, transaction, debts)
        for step in sorted(steps, key=partial(_turn_of, home)):
            if chores and step.action != "stop":
                chores.archive()
            touched[step.profile] = supervisors[step.profile]
            restart.perform(step, supervisors[step.profile], drain)
        if serve:
            serve.perform()
        if firewall:
            firewall.after()
        if chores:
            chores.archive()
        record.save(home, committed)
    except (HostError, OSError) as error:
        drain.release_all()
        check = files.as_check(error)
        undoing = partial(undo.undo, home, entry, touched)
        undone = serve.undo_around(undoing) if serve else undoing()
        undone += firewall.undo() if firewall else ""
        if isinstance(error, files.Edited):
            return False
        raise HostError.of(check._replace(detail=f"{check.detail} {undone}")) from None
    journal.close(home)
    if chores:
        chores.tidy()
    return True


def _turn_of(home: Home, step: GatewayStep) -> tuple[bool, ...]:
    """Whatever lets go of a port, or of other profiles, comes before whatever takes one up."""
    entry = gateway.live(home, step.profile)
    serves_others = entry and gateway.state(home, step.profile, entry).get("served_profiles")
    return step.action != "stop", not serves_others, step.opens is not None


def _keep_replaced_souls(home: Home, entry: journal.Journal) -> None:
    """A SOUL.md is someone's writing, and may have no other copy."""
    for write in entry.writes:
        if os.path.basename(write.path) == layout.SOUL and write.old:
            os.makedirs(home.ours("souls"), 0o700, exist_ok=True)
            folder = os.path.basename(os.path.dirname(write.path)).lstrip(".")
            files.replace(home.ours("souls", f"{entry.id:06}-{folder}.md"), write.old)
    for name in files.names_in(home.ours("souls"))[: -record.HISTORY_LENGTH]:
        files.discard(home.ours("souls", name))

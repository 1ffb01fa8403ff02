"""`backup` and `restore`. An archive stays on its host, and reaches the controller only encrypted."""

from pathlib import Path
from typing import Any

from hermes_ops.inventory.declared import Host
from hermes_ops.model.change import Change
from hermes_ops.model.check import Check
from hermes_ops.model.errors import Refused
from hermes_ops.model.result import Results
from hermes_ops.onhost import backup as archives
from hermes_ops.onhost import restore as restoring
from hermes_ops.operations import checkout, probe, transfer
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session

KEEP = 7
_SECONDS = 3600


def backup(
    fleet: Fleet,
    hosts: list[Host],
    dry_run: bool,
    keep: int = KEEP,
    folder: Path | None = None,
    recipients: tuple[Any, ...] = (),
) -> Results:
    def job(session: Session, tally: Tally) -> None:
        session.observed()
        if dry_run:
            tally.changes.append(
                Change("default", "backup", "backup", "create", note=f"the last {keep} stay")
            )
            return
        made = session.call(archives.create, session.site, checkout.operator(), keep, timeout=_SECONDS)
        tally.details["backup"] = made
        tally.changes.append(
            Change("default", "backup", made.name, "create", note=f"{made.path}, {made.size:,} bytes")
        )
        if folder:
            tally.details["copy"] = path = str(transfer.fetch(session, made, folder, recipients))
            tally.changes.append(Change("default", "copy", made.name, "create", note=f"{path}, encrypted"))

    return Results("backup", fleet.each(hosts, job), dry_run)


def listing(fleet: Fleet, hosts: list[Host]) -> Results:
    def job(session: Session, tally: Tally) -> None:
        session.observed()
        tally.details["backups"] = found = session.call(archives.listing, session.site)
        tally.checks += [Check("backup", "pass", f"{each.name}, {each.size:,} bytes") for each in found]

    return Results("backup", fleet.each(hosts, job))


def restore(
    fleet: Fleet,
    hosts: list[Host],
    dry_run: bool,
    name: str | None = None,
    file: Path | None = None,
    identities: tuple[Any, ...] = (),
) -> Results:
    def job(session: Session, tally: Tally) -> None:
        session.observed()
        if file and dry_run:
            tally.changes.append(Change("default", "restore", file.name, "update"))
            return
        chosen = transfer.send(session, file, identities) if file else _choose(session, name)
        if dry_run:
            count = session.call(restoring.verify, session.site, chosen, timeout=_SECONDS)
            note = f"{count} files, verified. Whatever runs is stopped for it, and what they replace is kept"
            tally.changes.append(Change("default", "restore", chosen, "update", note=note))
            return
        drain = session.host.rollout.drain_timeout
        aside = session.call(
            restoring.restore, session.query, chosen, checkout.operator(), drain, timeout=_SECONDS + drain
        )
        tally.changes.append(
            Change("default", "restore", chosen, "update", note=f"what it replaced is in {aside}")
        )
        observed = session.look_again()
        for profile in session.host.profiles.values():
            if observed.facts.profiles[profile.name].gateway.process:
                tally.checks += probe.own_checks(session, profile, probe.Depth())

    return Results("restore", fleet.each(hosts, job), dry_run)


def _choose(session: Session, name: str | None) -> str:
    """Without a name, the latest whole backup: a snapshot before an update is only part of one."""
    names = [archive.name for archive in session.call(archives.listing, session.site)]
    fitting = [each for each in names if (each == name if name else not each[-1].islower())]
    if not fitting:
        detail = f"There is no backup {name} here." if name else "There is no backup here."
        raise Refused("backup", detail, "See `hermes-ops backup --list`.", "missing")
    return fitting[-1]

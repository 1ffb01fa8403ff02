"""`backup` and `restore`. An archive stays on its host, and reaches the controller only encrypted."""

import io
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hermes_ops.hermes.names import slug
from hermes_ops.inventory.declared import Host
from hermes_ops.model.change import Change
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.result import Results
from hermes_ops.onhost import backup as archives
from hermes_ops.onhost import restore as restoring
from hermes_ops.operations import checkout, probe
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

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
            tally.details["copy"] = path = str(_fetch(session, made, folder, recipients))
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
        chosen = _send(session, file, identities) if file else _choose(session, name)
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


def _fetch(session: Session, archive: archives.Archive, folder: Path, recipients: tuple[Any, ...]) -> Path:
    import pyrage

    session.say("fetching it, encrypted")
    path = folder / f"{slug(session.host.name)}-{slug(archive.name).upper()}.zip.age"
    draft, source = path.with_suffix(".draft"), _Download(session, archive)
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            pyrage.encrypt_io(io.BufferedReader(source), file, list(recipients))
        return draft.replace(path)
    except (OSError, pyrage.EncryptError) as error:
        detail = f"{path} could not be written ({getattr(error, 'strerror', None) or 'encryption failed'})."
        raise source.failure or HostError("backup", detail, "Check that folder.", "write_failed") from None
    finally:
        draft.unlink(missing_ok=True)


def _send(session: Session, file: Path, identities: tuple[Any, ...]) -> str:
    import pyrage

    session.say("sending the archive")
    target = _Upload(session, time.strftime("%Y%m%dT%H%M%SZ-received", time.gmtime()))
    try:
        with file.open("rb") as source, io.BufferedWriter(target, 8 * archives.CHUNK) as buffered:
            pyrage.decrypt_io(source, buffered, list(identities))
    except (OSError, pyrage.DecryptError):
        detail = f"{file} could not be decrypted. Nothing was changed."
        raise target.failure or Refused(
            "backup", detail, "Check the file and --identity.", "damaged"
        ) from None
    return target.name


class _Download(io.RawIOBase):
    """The archive as a stream. The library turns an exception into one of its own, so ours is noted."""

    def __init__(self, session: Session, archive: archives.Archive) -> None:
        self._session, self._archive = session, archive
        self._offset, self._unread = 0, memoryview(b"")
        self.failure: HostError | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if not self._unread and self._offset < self._archive.size:
            try:
                session = self._session
                self._unread = memoryview(
                    session.call(archives.read, session.site, self._archive.name, self._offset, timeout=600)
                )
                if not self._unread:
                    raise HostError("backup", "The archive ended early.", "Back up again.", "damaged")
            except HostError as error:
                self.failure = error
                raise OSError from None
            self._offset += len(self._unread)
        view = memoryview(buffer)
        size = min(len(view), len(self._unread))
        view[:size], self._unread = self._unread[:size], self._unread[size:]
        return size


class _Upload(io.RawIOBase):
    def __init__(self, session: Session, name: str) -> None:
        self._session, self.name, self._offset = session, name, 0
        self.failure: HostError | None = None

    def writable(self) -> bool:
        return True

    def write(self, buffer: "ReadableBuffer") -> int:
        chunk, session = bytes(buffer), self._session
        try:
            session.call(restoring.receive, session.site, self.name, self._offset, chunk, timeout=600)
        except HostError as error:
            self.failure = error
            raise OSError from None
        self._offset += len(chunk)
        return len(chunk)

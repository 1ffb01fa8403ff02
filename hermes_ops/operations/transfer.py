"""Carrying an archive between a host and a file here, which only ever holds it encrypted."""

import io
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hermes_ops.hermes.names import slug
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.onhost import backup as archives
from hermes_ops.onhost import restore as restoring
from hermes_ops.operations.session import Session

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer


def fetch(session: Session, archive: archives.Archive, folder: Path, recipients: tuple[Any, ...]) -> Path:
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


def send(session: Session, file: Path, identities: tuple[Any, ...]) -> str:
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

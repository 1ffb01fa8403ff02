"""What a transaction is about to do, kept until it is done, so that it can be undone even after a crash."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any, NamedTuple

from hermes_ops.hermes import envfile, layout
from hermes_ops.model.digest import digest
from hermes_ops.model.facts import Supervision
from hermes_ops.onhost import files, stored
from hermes_ops.onhost.home import Home

# Latin-1 maps bytes to JSON text and back, one to one.
_BYTES = "latin-1"
_OLD = "old"


class Write(NamedTuple):
    path: str
    old: bytes | None
    new: bytes | None


class Before(NamedTuple):
    """A gateway as the transaction found it."""

    profile: str
    supervision: Supervision
    process: str  # empty if it was not running


class Journal(NamedTuple):
    id: int  # the record has it once the transaction is done
    folders: list[str]
    writes: list[Write]
    gateways: list[Before]
    chores: dict[str, Any]


def save(home: Home, journal: Journal) -> None:
    def text(content: bytes | None) -> str | None:
        return None if content is None else content.decode(_BYTES)

    document = {
        "id": journal.id,
        "folders": journal.folders,
        "chores": journal.chores,
        "writes": [{"path": path, "old": text(old), "new": text(new)} for path, old, new in journal.writes],
        "gateways": [
            {**before._asdict(), "supervision": before.supervision._asdict()} for before in journal.gateways
        ],
    }
    stored.save(home, stored.JOURNAL, document)
    # A second name for each old file, so that going back needs no room on the disk.
    _drop_second_names(home)
    os.mkdir(home.ours(_OLD), 0o700)
    for write in journal.writes:
        with suppress(OSError):
            os.link(os.path.realpath(write.path), _second_name(home, write.path))


def _second_name(home: Home, path: str) -> str:
    return home.ours(_OLD, digest(path))


def _drop_second_names(home: Home) -> None:
    with suppress(OSError):
        for name in os.listdir(home.ours(_OLD)):
            os.unlink(home.ours(_OLD, name))
        os.rmdir(home.ours(_OLD))


def load(home: Home) -> Journal | None:
    def content(text: str | None) -> bytes | None:
        return None if text is None else text.encode(_BYTES)

    document = stored.load(home, stored.JOURNAL)
    if not document:
        return None
    return Journal(
        document["id"],
        document["folders"],
        [Write(row["path"], content(row["old"]), content(row["new"])) for row in document["writes"]],
        [Before(**{**row, "supervision": Supervision(**row["supervision"])}) for row in document["gateways"]],
        document["chores"],
    )


def close(home: Home) -> None:
    stored.discard(home, stored.JOURNAL)
    _drop_second_names(home)


def restore_files(home: Home, journal: Journal) -> list[str]:
    """Put back what is still as we left it. Returns the files that someone else has edited since."""
    from hermes_ops.onhost import chores

    edited = chores.take_back(journal.chores)
    for path, old, new in reversed(journal.writes):
        files.discard(files.draft_of(path))
        now = files.read(path)
        if now == old:
            continue
        if now == new and old is not None and files.read(_second_name(home, path)) == old:
            os.replace(_second_name(home, path), os.path.realpath(path))
        elif now == new:
            try:
                files.replace_unedited(path, new, old)
            except files.Edited:
                edited.append(path)
        elif now is not None and os.path.basename(path) == layout.ENV:
            _restore_variables(Write(path, old, new), now)
        else:
            edited.append(path)
    for folder in reversed(journal.folders):
        with suppress(OSError):  # anything that has been put there since keeps it
            os.rmdir(folder)
    return edited


def _restore_variables(write: Write, now: bytes) -> None:
    """Hermes tidies a .env as it starts, so an edited one is undone name by name."""
    old, new, current = (envfile.read(content or b"").values for content in (write.old, write.new, now))
    ours = {
        name: old.get(name) for name in {*old, *new} if old.get(name) != new.get(name) == current.get(name)
    }
    files.replace(write.path, envfile.edit(now, ours))

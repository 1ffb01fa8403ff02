"""Archives of a home's data, kept on its host. Each is a zip, with a manifest of its files' digests."""

from __future__ import annotations

import fnmatch
import hashlib
import json
import os
import re
import sqlite3
import stat
import time
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any, NamedTuple
from urllib.parse import quote

from hermes_ops.hermes import cron, layout
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.facts import Site
from hermes_ops.onhost import files, progress, stored
from hermes_ops.onhost.home import Home, open_home
from hermes_ops.onhost.lock import locked

FOLDER = "backups"
MANIFEST = "hermes-ops-manifest.json"
CHUNK = 1 << 20
NAME = r"\d{8}T\d{6}Z(?:-\d+)?(?:-[a-z-]+)?"
_SNAPSHOTS_KEPT = 3
_LOCKED_SECONDS, _BUSY = 60, (5, 6)
# In a profile's own folder: code, caches, logs, a live process's marks, and logins, which work only once.
_LEFT_OUT = (
    *(".hermes-ops", "hermes-agent", "installs", "node", "bin", "backups", "state-snapshots", "checkpoints"),
    *("cache", "*_cache", "logs", "state", "gateway.*", layout.GATEWAY_STATE, layout.DRAIN_MARKER),
    *(layout.AUTH, ".anthropic_oauth.json", "mcp-tokens", "chrome-debug"),
    *(".hermes-update-in-progress", ".install_method", MANIFEST),
)
_LITTER = (
    "__pycache__",
    "node_modules",
    "*.db-wal",
    "*.db-shm",
    "*.db-journal",
    ".*.lock",
    "*.hermes-ops-draft",
)


class Archive(NamedTuple):
    name: str
    path: str
    size: int


def create(site: Site, holder: str, keep: int) -> Archive:
    home = open_home(site)
    with locked(home, holder):
        return _write(home, "", list(_everything(home)), keep)


def snapshot(home: Home) -> str:
    """Of settings and databases only. Call it under the lock."""
    wanted = [*layout.MANAGED_FILES, cron.JOBS]
    paths = [
        home.path(profile, name)
        for profile in home.profiles()
        for name in [*wanted, *fnmatch.filter(files.names_in(home.path(profile)), "*.db")]
    ]
    return _write(home, "-before-update", list(filter(os.path.exists, paths)), _SNAPSHOTS_KEPT).name


def listing(site: Site) -> list[Archive]:
    """Oldest first."""
    return _archives(open_home(site))


def _archives(home: Home) -> list[Archive]:
    paths = [home.ours(FOLDER, file) for file in files.names_in(home.ours(FOLDER))]
    found = [_described(path) for path in paths if re.fullmatch(rf"{NAME}\.zip", os.path.basename(path))]
    return sorted(found, key=lambda archive: os.path.getmtime(archive.path))


def read(site: Site, name: str, offset: int) -> bytes:
    with open(open_home(site).ours(FOLDER, f"{name}.zip"), "rb") as file:
        file.seek(offset)
        return file.read(8 * CHUNK)


def copy(source: IO[bytes], target: IO[bytes] | None) -> str:
    """Returns the digest of what it read."""
    content = hashlib.sha256()
    while chunk := source.read(CHUNK):
        content.update(chunk)
        if target:
            target.write(chunk)
    return content.hexdigest()


def new_name(folder: str, label: str = "") -> str:
    stamp, taken = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), files.names_in(folder)
    numbers = [int(found[1] or 1) for name in taken if (found := re.match(rf"{stamp}(?:-(\d+))?", name))]
    return f"{stamp}-{max(numbers) + 1}{label}" if numbers else stamp + label


def _described(path: str) -> Archive:
    return Archive(os.path.basename(path).removesuffix(".zip"), path, os.path.getsize(path))


def _everything(home: Home) -> Iterator[str]:
    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for profile in home.profiles():
        top = home.path(profile)
        for folder, inner, names in os.walk(top, onerror=fail):
            skipped = (*_LITTER, *_LEFT_OUT, layout.PROFILES) if folder == top else _LITTER
            pattern = re.compile("|".join(map(fnmatch.translate, skipped)))
            inner[:] = [name for name in inner if not pattern.match(name)]
            links = (name for name in inner if os.path.islink(f"{folder}/{name}"))
            yield from (f"{folder}/{name}" for name in (*names, *links) if not pattern.match(name))


def _write(home: Home, label: str, paths: list[str], keep: int) -> Archive:
    os.makedirs(home.ours(FOLDER), 0o700, exist_ok=True)
    name, draft = new_name(home.ours(FOLDER), label), home.ours(FOLDER, "draft")
    manifest: dict[str, Any] = {
        "format": stored.FORMAT,
        "hermes": str(home.installation()),
        "files": {},
        "links": {},
    }
    progress.say(f"archiving {len(paths)} files")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for path in paths:
                    _add(home, archive, manifest, path)
                archive.writestr(MANIFEST, json.dumps(manifest))
            file.flush()
            os.fsync(file.fileno())
        os.rename(draft, home.ours(FOLDER, f"{name}.zip"))
    except OSError as error:
        detail = f"The archive could not be made: {error.filename or draft}: {error.strerror}."
        raise Refused(
            "backup", detail, "Free some space, or mend that file's owner.", "write_failed"
        ) from None
    finally:
        files.discard(draft)
        files.discard(f"{draft}.db")
    alike = [each for each in _archives(home) if re.fullmatch(rf"\w+(-\d+)?{label}", each.name)]
    for old in alike[:-keep]:
        files.discard(old.path)
    return _described(home.ours(FOLDER, f"{name}.zip"))


def _add(home: Home, archive: zipfile.ZipFile, manifest: dict[str, Any], path: str) -> None:
    name = os.path.relpath(path, home.root)
    # Settings that live in a dotfiles folder are still this home's.
    if os.path.islink(path) and os.path.basename(path) not in layout.MANAGED_FILES:
        manifest["links"][name] = os.readlink(path)
        return
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return
        with open(_steady(home, path), "rb") as source:
            # By number, because a zip cannot hold every name that a file can have.
            member = name if name.isprintable() else f"unprintable/{len(manifest['files'])}"
            with archive.open(member, "w", force_zip64=True) as target:
                manifest["files"][name] = [member, copy(source, target), stat.S_IMODE(status.st_mode)]
    except FileNotFoundError:
        pass  # Hermes has just removed it


def _steady(home: Home, path: str) -> str:
    """A database is copied through SQLite, which gives one moment of it while Hermes writes on."""
    with open(path, "rb") as file:
        if file.read(16) != b"SQLite format 3\0":
            return path
    scratch = home.ours(FOLDER, "draft.db")
    files.discard(scratch)
    deadline = time.monotonic() + _LOCKED_SECONDS

    def give_up_if_locked(status: int, *_: int) -> None:
        if status in _BUSY and time.monotonic() > deadline:  # SQLite would wait for ever
            raise sqlite3.OperationalError("another program keeps it locked")

    try:
        live = sqlite3.connect(f"file:{quote(path)}?mode=ro", uri=True)
        with closing(live), closing(sqlite3.connect(scratch)) as still:
            live.backup(still, progress=give_up_if_locked)
    except sqlite3.Error as error:
        detail = f"The database {path} could not be copied: {error}."
        raise HostError("backup", detail, "Mend that, then run this again.", "database") from None
    return scratch

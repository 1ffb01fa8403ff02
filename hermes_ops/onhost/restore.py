"""Putting an archive's files back. What they replace is kept, and comes back if Hermes will not start."""

from __future__ import annotations

import json
import os
import shutil
import zipfile
import zlib
from contextlib import suppress
from typing import Any

from hermes_ops.hermes import api, envfile, layout
from hermes_ops.hermes.names import PEER_PREFIX
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.facts import Query, Site
from hermes_ops.onhost import backup, files, progress, stored, undo
from hermes_ops.onhost.drain import clear_leftover
from hermes_ops.onhost.home import Home, open_home, peek_env
from hermes_ops.onhost.lock import locked
from hermes_ops.onhost.services import Running, Services
from hermes_ops.onhost.supervisors.docker import CONTAINER

_STAGE, _REPLACED = "restoring", "replaced"
_REPLACED_KEPT = 5
_BESIDE_A_DATABASE = ("-wal", "-shm", "-journal")


def receive(site: Site, name: str, offset: int, chunk: bytes) -> None:
    home = open_home(site)
    for folder in (home.root, home.ours(), home.ours(backup.FOLDER)):
        os.makedirs(folder, 0o700, exist_ok=True)
    flags = os.O_WRONLY | os.O_CREAT | (os.O_APPEND if offset else os.O_TRUNC)
    with open(os.open(home.ours(backup.FOLDER, f"{name}.zip"), flags, 0o600), "wb") as file:
        file.write(chunk)


def verify(site: Site, name: str) -> int:
    """Returns how many files it holds."""
    return len(_unpack(open_home(site), name, None)["files"])


def restore(query: Query, name: str, holder: str, drain_timeout: float) -> str:
    """Returns the folder that holds what was replaced."""
    home = open_home(query.site)
    with locked(home, holder):
        undo.settle(home)
        _settle(home)
        services = Services(home, Running.now(query))
        _require_stoppable(services)
        aside = home.ours(_REPLACED, backup.new_name(home.ours(_REPLACED)))
        try:
            progress.say("verifying")
            manifest = _unpack(home, name, home.ours(_STAGE))
            with services.drain:
                services.wait_for_turns(drain_timeout)
                entry = {"aside": aside, "names": [*manifest["files"]], "running": services.running}
                entry["new"] = [
                    each for each in manifest["files"] if not os.path.lexists(f"{home.root}/{each}")
                ]
                stored.save(home, stored.RESTORE, entry)
                _swap_in(home, services, manifest, entry)
        finally:
            shutil.rmtree(home.ours(_STAGE), ignore_errors=True)
        stored.discard(home, stored.RESTORE)
        for old in files.names_in(home.ours(_REPLACED))[:-_REPLACED_KEPT]:
            shutil.rmtree(home.ours(_REPLACED, old), ignore_errors=True)
    return aside


def settle(site: Site, holder: str) -> None:
    home = open_home(site)
    with locked(home, holder):
        _settle(home)


def _settle(home: Home) -> None:
    """Take back a restore that was killed."""
    if entry := stored.load(home, stored.RESTORE):
        progress.say("taking back an interrupted restore")
        services = Services(home, Running.from_json(entry["running"]))
        for profile in services.running.gateways:
            clear_leftover(home, profile)
        with services.drain:
            with suppress(HostError):
                services.wait_for_turns(120)
            _take_back(home, services, entry)


def _require_stoppable(services: Services) -> None:
    theirs = services.out_of_hand()
    theirs += ["container"] * (CONTAINER in services.running.gateways.values())
    if theirs:
        detail = f"Its {theirs[0]} has the files open, and is not ours to stop."
        raise Refused("restore", detail, "Stop it, then restore.", "still_running")
    services.require_control()


def _swap_in(home: Home, services: Services, manifest: dict[str, Any], entry: dict[str, Any]) -> None:
    try:
        services.stop()
        progress.say("restoring")
        for name in manifest["files"]:
            _place(home, name, entry["aside"])
        for name, target in manifest["links"].items():
            if not os.path.lexists(path := f"{home.root}/{name}"):
                os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
                os.symlink(target, path)
        for failure in services.restart():
            raise HostError.of(failure)
    except (HostError, OSError) as error:
        check = files.as_check(error)
        raise HostError.of(
            check._replace(detail=f"{check.detail} {_take_back(home, services, entry)}")
        ) from None


def _place(home: Home, name: str, aside: str) -> None:
    path, staged, kept = f"{home.root}/{name}", home.ours(_STAGE, name), f"{aside}/{name}"
    if os.path.basename(name) == layout.ENV:
        _keep_current_keys(os.path.dirname(path), staged)
    for folder in (os.path.dirname(path), os.path.dirname(kept)):
        os.makedirs(folder, 0o700, exist_ok=True)
    if os.path.exists(path):
        _copy_whole(path, kept)
    for ending in _BESIDE_A_DATABASE:  # they belong to the old database, and would corrupt the new
        if os.path.exists(path + ending):
            shutil.move(path + ending, kept + ending)
    _copy_whole(staged, path)
    os.unlink(staged)


def _copy_whole(source: str, target: str) -> None:
    """Through any link, and never half."""
    draft = files.draft_of(target)
    files.discard(draft)
    try:
        os.link(os.path.realpath(source), draft)
    except OSError:  # another file system
        shutil.copy2(source, draft)
    os.replace(draft, os.path.realpath(target))
    files.discard(draft)  # a rename between two links to one file leaves both


def _keep_current_keys(folder: str, staged: str) -> None:
    """A restore undoes no rotation, and reopens no port."""
    if not os.path.exists(f"{folder}/{layout.ENV}"):
        return
    content, now = files.read(staged) or b"", peek_env(folder)
    with suppress(envfile.EnvError):  # one that Hermes cannot read either
        names = (
            name
            for name in {*envfile.read(content).values, *now}
            if name == api.KEY or name.startswith(PEER_PREFIX)
        )
        files.replace(staged, envfile.edit(content, {name: now.get(name) for name in names}))


def _take_back(home: Home, services: Services, entry: dict[str, Any]) -> str:
    """Safe to repeat. What it displaces is kept too, since Hermes may have worked on it since a crash."""
    aside, undone = entry["aside"], entry["aside"] + "-undone"
    with suppress(HostError):
        services.stop()
    new = set(entry["new"])
    for name in entry["names"]:
        path, kept, displaced = (f"{folder}/{name}" for folder in (home.root, aside, undone))
        if not (name in new or os.path.exists(kept)):
            continue
        os.makedirs(os.path.dirname(displaced), 0o700, exist_ok=True)
        files.discard(files.draft_of(path))
        untouched = name not in new and os.path.exists(path) and os.path.samefile(path, kept)
        if os.path.exists(path) and not untouched:
            _copy_whole(path, displaced)
            for ending in _BESIDE_A_DATABASE:
                if os.path.exists(path + ending):
                    shutil.move(path + ending, displaced + ending)
        if name in new:
            files.discard(path)
            continue
        for ending in ("", *_BESIDE_A_DATABASE):
            if os.path.exists(kept + ending):
                _copy_whole(kept + ending, path + ending)
    failures = services.restart()
    stored.discard(home, stored.RESTORE)
    shutil.rmtree(home.ours(_STAGE), ignore_errors=True)
    return f"The files were put back, but: {failures[0].detail}" if failures else "Everything was put back."


def _unpack(home: Home, name: str, stage: str | None) -> dict[str, Any]:
    """Checks every file against the manifest, and with `stage` writes it there."""
    path = home.ours(backup.FOLDER, f"{name}.zip")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest: dict[str, Any] = json.loads(archive.read(backup.MANIFEST))
            stored.require_readable(manifest, path, "backup")
            if not all(map(_stays_inside, [*manifest["files"], *manifest["links"]])):
                raise ValueError
            if stage:
                shutil.rmtree(stage, ignore_errors=True)
                files.require_room(stage, sum(member.file_size for member in archive.infolist()))
            for file, (member, digest, mode) in manifest["files"].items():
                if _extract(archive, member, stage and f"{stage}/{file}", mode) != digest:
                    raise ValueError
    except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, TypeError, EOFError):
        raise Refused(
            "backup", f"{path} is damaged. Nothing was changed.", "Restore another.", "damaged"
        ) from None
    return manifest


def _extract(archive: zipfile.ZipFile, member: str, target: str | None, mode: int) -> str:
    with archive.open(member) as source:
        if target is None:
            return backup.copy(source, None)
        os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
        with open(target, "wb") as file:
            os.fchmod(file.fileno(), mode & 0o777)
            digest = backup.copy(source, file)
            file.flush()
            os.fsync(file.fileno())
        return digest


def _stays_inside(name: str) -> bool:
    return os.path.normpath(name) == name and name.split("/")[0] not in ("", "..", ".hermes-ops")

"""Editing cron/jobs.json while Hermes does too: under its lock, and only the fields that are meant."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timezone, tzinfo
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from hermes_ops.hermes import cron, schedules
from hermes_ops.model.chores import RoutineEdit, SnapshotEdit
from hermes_ops.model.errors import HostError
from hermes_ops.onhost import files, processes
from hermes_ops.onhost.belongings import describe_job, jobs_of, load_jobs
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.lock import try_lock

Fields = dict[str, Any]

_PATIENCE = 30  # as long as Hermes waits
NEVER_RUN = {"last_run_at": None, "last_status": None, "last_error": None, "last_delivery_error": None}


class Patch(NamedTuple):
    """One job's change. With the two sides swapped, it is the way back."""

    folder: str  # the profile's
    id: str
    old: Fields | None  # None: there is no such job
    new: Fields | None


@contextmanager
def editing(folder: str) -> Iterator[list[Any]]:
    path, lock = os.path.join(folder, cron.JOBS), os.path.join(folder, cron.JOBS_LOCK)
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if not processes.wait_until(lambda: try_lock(descriptor), _PATIENCE):
            detail = f"Another process has held {lock} for {_PATIENCE} s."
            raise HostError("routines", detail, "Find it with `fuser`, then try again.", "jobs_locked")
        document = load_jobs(path)
        before = repr(document)
        yield document["jobs"]
        if repr(document) != before:
            files.replace_json(path, {**document, "updated_at": _now().isoformat()})
    finally:
        os.close(descriptor)


def patches(home: Home, edits: list[RoutineEdit | SnapshotEdit]) -> list[Patch]:
    paths = {edit.profile: home.path(edit.profile, cron.JOBS) for edit in edits}
    stored = {profile: jobs_of(load_jobs(path)) for profile, path in paths.items()}
    found = []
    for edit in edits:
        key, value = ("id", edit.id) if isinstance(edit, SnapshotEdit) else ("name", edit.name)
        job = next((job for job in stored[edit.profile] if job.get(key) == value), None)
        folder = home.path(edit.profile)
        if job is None:
            if isinstance(edit, RoutineEdit) and edit.fields:
                new = _new_job(home, edit, edit.fields)
                found.append(Patch(folder, new["id"], None, new))
        elif edit.fields is None:
            found.append(Patch(folder, job.get("id", ""), job, None))
        else:
            new = edit.fields if isinstance(edit, SnapshotEdit) else _changes(home, edit, edit.fields, job)
            found.append(Patch(folder, job.get("id", ""), {key: job.get(key) for key in new}, new))
    return found


def apply(changes: list[Patch]) -> None:
    for folder in dict.fromkeys(patch.folder for patch in changes):
        with editing(folder) as jobs:
            for patch in changes:
                if patch.folder == folder:
                    _apply(jobs, patch)


def take_back(patch: Patch) -> None:
    """What Hermes or a person has changed since stays."""
    stored = jobs_of(load_jobs(os.path.join(patch.folder, cron.JOBS)))
    job = next((job for job in stored if job.get("id") == patch.id), None)
    old = patch.old
    if job and old and patch.new:
        old = {key: value for key, value in old.items() if job.get(key) == patch.new[key] != value}
    # Looked at without the lock first, since the lock may be what the change failed on.
    if (job and old is None) or (old and bool(job) == bool(patch.new)):
        apply([Patch(patch.folder, patch.id, patch.new, old)])


def _apply(jobs: list[Any], patch: Patch) -> None:
    known = [job for job in jobs if isinstance(job, dict)]
    job = next((job for job in known if job.get("id", "") == patch.id), None)
    if job is not None and patch.new is None:
        jobs.remove(job)
    elif job is not None and patch.new:
        job.update(patch.new)
    elif patch.old is None and patch.new and all(job.get("name") != patch.new["name"] for job in known):
        jobs.append(patch.new)


def new_id() -> str:
    return secrets.token_hex(6)


def _new_job(home: Home, edit: RoutineEdit, fields: Fields) -> Fields:
    # With no snapshot of the model, Hermes lets the job follow its profile's.
    unset = ("skill", "model", "provider", "model_snapshot", "provider_snapshot", "base_url", "script")
    blank: Fields = {
        "id": new_id(),
        "name": edit.name,
        "prompt": "",
        "skills": [],
        **dict.fromkeys((*unset, "context_from", "origin", "enabled_toolsets", "workdir")),
        "no_agent": False,
        "deliver": "local",
        "repeat": {"times": None, "completed": 0},
        "enabled": True,
        "state": "scheduled",
        "created_at": _now().isoformat(),
        **NEVER_RUN,
    }
    return {**blank, **_changes(home, edit, fields, blank)}


def _changes(home: Home, edit: RoutineEdit, fields: Fields, job: Fields) -> Fields:
    now = describe_job(job)._asdict()
    changes = {key: value for key, value in fields.items() if now[key] != value}
    if "enabled" in changes:
        paused_at = None if fields["enabled"] else _now().isoformat()
        changes.update(state="paused" if paused_at else "scheduled", paused_at=paused_at, paused_reason=None)
    if "schedule" in changes or changes.get("enabled"):
        changes.pop("schedule", None)
        # An adopted job may go back to a schedule that no routine could have. It then keeps its last.
        with suppress(schedules.BadSchedule):
            schedule = schedules.parse(fields["schedule"])
            due = schedules.next_run(schedule, _now(), _zone(home, edit))
            changes.update(
                schedule=schedule, schedule_display=schedule["display"], next_run_at=due and due.isoformat()
            )
            if describe_job(job).schedule != fields["schedule"]:
                changes["repeat"] = {"completed": 0, **(job.get("repeat") or {}), "times": None}
    return changes


def _zone(home: Home, edit: RoutineEdit) -> tzinfo | None:
    try:
        return ZoneInfo(home.env(edit.profile).get("HERMES_TIMEZONE", "").strip() or edit.timezone)
    except (KeyError, ValueError, OSError):
        return None  # the machine's own, as for Hermes


def _now() -> datetime:
    return datetime.now(timezone.utc)

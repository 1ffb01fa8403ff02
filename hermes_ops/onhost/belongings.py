"""Observing a profile's cron jobs, scripts, skills and logins. It only reads."""

from __future__ import annotations

import errno
import json
import os
import time
from typing import Any

from hermes_ops.hermes import cron, layout
from hermes_ops.model.belongings import Belongings, Folder, Job, Sought
from hermes_ops.model.record import Claim
from hermes_ops.onhost import files, stored
from hermes_ops.onhost.home import Home

_MAX_JOBS_BYTES = 64 * 1024 * 1024
_TICK_SECONDS = 60


def survey(home: Home, profile: str, wanted: Sought | None, claims: list[Claim]) -> Belongings:
    """Of skills and scripts, those that are wanted or that an earlier apply left."""
    wanted = wanted or Sought({}, [], None)
    ours = [claim for claim in claims if claim.profile == profile]
    auth = files.peek_json(home.path(profile, layout.AUTH))
    stores = [auth.get("providers"), auth.get("credential_pool")]
    heartbeat = home.path(profile, cron.HEARTBEAT)
    cwd = wanted.cwd and os.path.normpath(os.path.expanduser(wanted.cwd))
    found = Belongings(
        jobs=[],
        scripts={},
        skills={},
        faults={},
        logins=[name for store in stores if isinstance(store, dict) for name in store if store[name]],
        ticking=os.path.exists(heartbeat) and time.time() - os.path.getmtime(heartbeat) < 3 * _TICK_SECONDS,
        bare=os.path.exists(home.path(profile, layout.NO_BUNDLED_SKILLS)),
        active=files.peek(os.path.join(home.root, layout.ACTIVE_PROFILE)).strip() == profile,
        missing_cwd=cwd if cwd and not os.path.isdir(cwd) else None,
    )
    try:
        found.jobs.extend(map(describe_job, jobs_of(load_jobs(home.path(profile, cron.JOBS)))))
    except OSError as error:
        found.faults[cron.JOBS] = f"{error.filename}: {error.strerror}"
    for file in {*wanted.scripts, *(claim.file for claim in ours if claim.file.startswith(cron.SCRIPTS))}:
        try:
            if (content := files.read(home.path(profile, file))) is not None:
                found.scripts[file] = content.decode(errors="replace")
        except OSError as error:
            found.faults[file] = f"{error.filename}: {error.strerror}"
    names = {*wanted.skills, *(str(claim.path[0]) for claim in ours if claim.file == layout.SKILLS)}
    signatures = load_signatures(home) if names else {}
    for name in names:
        path = home.path(profile, layout.SKILLS, name)
        try:
            if os.path.lexists(path):
                found.skills[name] = _skill(path, wanted.skills.get(name), signatures.get(path))
        except OSError as error:
            found.faults[layout.SKILLS] = f"{error.filename}: {error.strerror}"
    return found


def load_signatures(home: Home) -> dict[str, list[str]]:
    """By folder, its signature and digest when it was installed, which spare reading it again."""
    return dict(stored.load(home, stored.SKILL_SIGNATURES).get("folders", {}))


def _skill(path: str, wanted: str | None, installed: list[str] | None) -> Folder:
    from hermes_ops.onhost import folders

    if wanted and installed == [folders.signature(path), wanted]:
        return Folder(wanted, {})
    manifest = folders.manifest(path)
    summary = folders.summary(manifest)
    return Folder(summary, {} if summary == wanted else manifest)


def load_jobs(path: str) -> dict[str, Any]:
    """As leniently as Hermes reads it."""
    content = files.read(path, _MAX_JOBS_BYTES)
    try:
        document = {} if content is None else json.loads(content.decode("utf-8-sig"), strict=False)
    except ValueError as error:
        raise OSError(errno.EINVAL, f"line {getattr(error, 'lineno', 1)} is not valid JSON", path) from None
    document = {"jobs": document} if isinstance(document, list) else document
    if not isinstance(document, dict) or not isinstance(document.setdefault("jobs", []), list):
        raise OSError(errno.EINVAL, "not a list of jobs", path)
    return document


def jobs_of(document: dict[str, Any]) -> list[dict[str, Any]]:
    return [job for job in document["jobs"] if isinstance(job, dict)]


def describe_job(job: dict[str, Any]) -> Job:
    def text(key: str) -> str:
        return str(job.get(key) or "")

    schedule = job["schedule"] if isinstance(job.get("schedule"), dict) else {}
    interval = f"every {schedule.get('minutes')}m" if schedule.get("kind") == "interval" else None
    return Job(
        id=text("id"),
        name=text("name"),
        schedule=interval or " ".join(str(schedule.get("expr") or schedule.get("run_at") or "").split()),
        prompt=text("prompt") if text("name").startswith(cron.ROUTINE_MARK) else "",
        script=text("script") or None,
        no_agent=bool(job.get("no_agent")),
        deliver=text("deliver") or "local",
        enabled=bool(job.get("enabled", True)) and job.get("state") != "paused",
        model_snapshot=None if job.get("model") else text("model_snapshot") or None,
        provider_snapshot=None if job.get("provider") else text("provider_snapshot") or None,
    )

"""How a home's cron jobs have fared, and trying one out."""

from __future__ import annotations

import shutil
from typing import Any, NamedTuple

from hermes_ops.hermes import cron
from hermes_ops.model.errors import HostError
from hermes_ops.model.facts import Site
from hermes_ops.onhost import files, jobs
from hermes_ops.onhost.belongings import describe_job, jobs_of, load_jobs
from hermes_ops.onhost.home import Home, open_home

TRIAL_SECONDS = 1800
_TRIAL = "[hermes-ops trial] "
_NEVER = "2999-01-01T00:00:00+00:00"
_MOST_OUTPUT = 64 * 1024


class JobState(NamedTuple):
    profile: str
    name: str  # a routine's own, or the whole name of a job made by hand
    id: str
    schedule: str
    enabled: bool
    next_run: str | None
    last_run: str | None
    last_status: str | None
    error: str | None
    delivery_error: str | None


def listing(site: Site) -> list[JobState]:
    home = open_home(site)
    return [_state(home, profile, job) for profile in home.profiles() for job in _jobs(home, profile)]


def trial(site: Site, profile: str, name: str) -> tuple[JobState, str]:
    """Runs a copy, because Hermes moves a job's schedule when it runs it. Returns its output too."""
    home = open_home(site)
    names = (name, cron.job_name(profile, name))
    job = next(
        (job for job in _jobs(home, profile) if job.get("name") in names or job.get("id") == name), None
    )
    if job is None:
        fix = "See `hermes-ops routines list`, or apply first."
        raise HostError("routine", f"There is no routine {name}.", fix, "missing", profile)
    copy: dict[str, Any] = {
        **job,
        **jobs.NEVER_RUN,
        "id": jobs.new_id(),
        "name": _TRIAL + name,
        "enabled": True,
        "state": "scheduled",
        # If this program is killed, the copy that it leaves never comes due.
        "schedule": {"kind": "interval", "minutes": 10**8, "display": "never"},
        "next_run_at": _NEVER,
        "repeat": {"times": None, "completed": 0},
    }
    outputs = home.path(profile, cron.OUTPUT, copy["id"])
    with jobs.editing(home.path(profile)) as stored:
        stored.append(copy)
    try:
        done = home.hermes(profile, "cron", "run", copy["id"], timeout=TRIAL_SECONDS)
        after = next((each for each in _jobs(home, profile) if each.get("id") == copy["id"]), copy)
        output = "".join(files.peek(f"{outputs}/{file}") for file in files.names_in(outputs))
    finally:
        with jobs.editing(home.path(profile)) as stored:
            stored[:] = [
                each for each in stored if not (isinstance(each, dict) and each.get("id") == copy["id"])
            ]
        shutil.rmtree(outputs, ignore_errors=True)
    if not after.get("last_status"):
        after = {**after, "last_status": "error", "last_error": f"Hermes did not run it: {done.last_line}"}
    return _state(home, profile, after), home.mask(output)[:_MOST_OUTPUT]


def _jobs(home: Home, profile: str) -> list[dict[str, Any]]:
    try:
        return jobs_of(load_jobs(home.path(profile, cron.JOBS)))
    except OSError as error:
        detail = f"{error.filename}: {error.strerror}."
        raise HostError("routines", detail, "Mend the file on the host.", "unusable_file", profile) from None


def _state(home: Home, profile: str, job: dict[str, Any]) -> JobState:
    def text(key: str) -> str | None:
        return str(job[key]) if job.get(key) else None

    errors = (text(key) for key in ("last_error", "last_delivery_error"))
    known = describe_job(job)
    name = known.name.removeprefix(cron.job_name(profile, ""))
    times = text("next_run_at"), text("last_run_at"), text("last_status")
    error, undelivered = (said and home.redact(said) for said in errors)
    return JobState(profile, name, known.id, known.schedule, known.enabled, *times, error, undelivered)

"""What a profile has besides its settings: cron jobs, scripts, skills and logins."""

from __future__ import annotations

from typing import NamedTuple


class Sought(NamedTuple):
    """What to look for in one profile."""

    skills: dict[str, str]  # name: the digest that it should have
    scripts: list[str]
    cwd: str | None


class Job(NamedTuple):
    id: str
    name: str
    schedule: str
    prompt: str  # empty unless the job is named as a routine
    script: str | None
    no_agent: bool
    deliver: str
    enabled: bool
    # What it was made under. Hermes skips it under any other. None if it is pinned, or follows the profile.
    model_snapshot: str | None
    provider_snapshot: str | None


class Folder(NamedTuple):
    digest: str
    files: dict[str, str]  # path: digest. Left out if the folder is as wanted


class Belongings(NamedTuple):
    jobs: list[Job]
    scripts: dict[str, str]
    skills: dict[str, Folder]
    faults: dict[str, str]  # why a file or folder cannot be used, by its path in the profile
    logins: list[str]  # providers that auth.json has credentials for
    ticking: bool  # something has lately looked for due jobs
    bare: bool  # opted out of bundled skills
    active: bool  # `hermes profile use` points here
    missing_cwd: str | None

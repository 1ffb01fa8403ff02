"""A transaction's edits, as the files to write and the folders to make."""

from __future__ import annotations

import os

from hermes_ops.hermes import api, envfile, layout
from hermes_ops.model.chores import CopyOf
from hermes_ops.model.errors import Refused
from hermes_ops.model.secret import Secret
from hermes_ops.model.transaction import Edits, EnvValue
from hermes_ops.onhost import (
    files,
    gateway,
    journal,
)
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.supervisors.base import Supervisor


def for_edits(
    home: Home, edits: Edits, supervisors: dict[str, Supervisor], others: dict[str, bytes]
) -> list[journal.Write]:
    contents = {
        home.path(*place): None if text is None else text.encode() for place, text in edits.files.items()
    }
    for profile, values in edits.env.items():
        path = home.path(profile, layout.ENV)
        changes = {name: _value(home, profile, value) for name, value in values.items()}
        contents[path] = envfile.edit(files.read(path) or b"", changes)
    for supervisor in supervisors.values():
        if not supervisor.supervision.installed:
            contents.update(supervisor.definition())
    contents.update(others)
    shared: dict[str, str] = {}
    for path, content in contents.items():
        other = shared.setdefault(os.path.realpath(path), path)
        if contents[other] != content:
            detail = f"{path} and {other} are one file, and the inventory wants different things in them."
            raise Refused(
                "files", detail, "Declare the same for both, or give each a file of its own.", "shared_file"
            )
    return [journal.Write(path, files.read(path), contents[path]) for path in shared.values()]


def _value(home: Home, profile: str, value: EnvValue) -> str | None:
    if value is None:
        return None
    if isinstance(value, Secret):
        return value.reveal()
    if isinstance(value, CopyOf):
        return home.env(value.profile).get(value.name)
    current = gateway.api_key(home, profile, gateway.live(home, profile))
    return os.urandom(32).hex() if value.fresh or api.key_fault(current) else current


def missing_folders(home: Home, edits: Edits, writes: list[journal.Write]) -> list[str]:
    """Parents before their children."""
    wanted = [home.path(profile, name) for profile in edits.create for name in layout.PROFILE_FOLDERS]
    missing = set()
    for folder in [*wanted, *(os.path.dirname(write.path) for write in writes)]:
        while not os.path.isdir(folder):
            missing.add(folder)
            folder = os.path.dirname(folder)
    return sorted(missing)

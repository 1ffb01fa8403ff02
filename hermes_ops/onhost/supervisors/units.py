"""Finding systemd units by the Hermes home that they serve, from their files alone."""

from __future__ import annotations

import os
import pwd
import re

from hermes_ops.model.facts import Supervision
from hermes_ops.onhost import account, files, processes
from hermes_ops.onhost.supervisors.program import ANY_GATEWAY, Program

USER_UNITS = "~/.config/systemd/user"
SYSTEM_UNITS = "/etc/systemd/system"


def folder_of(system: bool) -> str:
    return SYSTEM_UNITS if system else os.path.expanduser(USER_UNITS)


def by_served_folder(program: Program = ANY_GATEWAY) -> dict[str, list[Supervision]]:
    found: dict[str, list[Supervision]] = {}
    for system in (False, True):
        for name in files.names_in(folder_of(system)):
            text = _text(system, name) if name.endswith(".service") and "@." not in name else ""
            served = _served_folder(program, text, system) if program.may_be_in(text) else None
            if served:
                found.setdefault(os.path.realpath(served), []).append(describe(name, system))
    return found


def describe(name: str, system: bool) -> Supervision:
    folder = folder_of(system)
    wants = (f"{folder}/{target}/{name}" for target in files.names_in(folder) if target.endswith(".wants"))
    return Supervision("systemd", name, system, enabled=any(map(os.path.lexists, wants)))


def holding(pid: int) -> Supervision | None:
    """The service whose control group a process is in. That may be sshd's or a terminal's."""
    group = re.search(
        r"(?m)^(?:0:|\d+:name=systemd):(.*/([^/]+\.service))$", files.peek(f"{processes.PROC}/{pid}/cgroup")
    )
    if group is None:
        return None
    # A user's manager that was not started by logind has no user@ above it, but still sorts into app.slice.
    return describe(group[2], system="/user@" not in group[1] and "/app.slice/" not in group[1])


def mentions_hermes(unit: Supervision) -> bool:
    return "hermes" in f"{unit.unit} {_text(unit.system, unit.unit or '')}".lower()


def _text(system: bool, name: str) -> str:
    path = f"{folder_of(system)}/{name}"
    drop_ins = [f"{path}.d/{part}" for part in files.names_in(f"{path}.d") if part.endswith(".conf")]
    return "\n".join(map(files.peek, [path, *drop_ins]))


def _served_folder(program: Program, text: str, system: bool) -> str | None:
    lines = re.findall(
        r"(?m)^\s*(ExecStart|Environment|EnvironmentFile|User)\s*=(.*)$", re.sub(r"\\\r?\n", " ", text)
    )
    last = {key: value.strip() for key, value in lines}
    user = last.get("User", "root") if system else account.name()
    try:
        entry = pwd.getpwuid(int(user)) if user.isdigit() else pwd.getpwnam(user)
    except KeyError:
        return None
    own_home = entry.pw_dir if system else os.path.expanduser("~")

    def words(value: str) -> list[str]:
        expanded = re.sub("%([h%])", lambda found: own_home if found[1] == "h" else "%", value)
        parts = re.findall(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'])+""", expanded)
        return [re.sub(r"""\\(.)|["']""", r"\1", part) for part in parts]

    assignments = [word for key, value in lines if key == "Environment" for word in words(value)]
    for path in words(last.get("EnvironmentFile", "")):
        assignments += words(" ".join(re.findall(r"(?m)^HERMES_HOME=.*", files.peek(path.lstrip("-")))))
    env = dict(assignment.partition("=")[::2] for assignment in assignments)
    hermes_home = env.get("HERMES_HOME") or f"{env.get('HOME', own_home)}/.hermes"
    # Split again, to see into `sh -c "hermes gateway run"`.
    command = " ".join(words(last.get("ExecStart", ""))).split()
    return program.served_folder(command, hermes_home)

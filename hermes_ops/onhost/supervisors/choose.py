"""Which supervisor a gateway has or would get, and whether two are competing for it."""

from __future__ import annotations

import os
import re

from hermes_ops.model.facts import Conflict, Supervision
from hermes_ops.onhost import processes
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.supervisors import launchd, systemd, units
from hermes_ops.onhost.supervisors.base import Supervisor
from hermes_ops.onhost.supervisors.program import Gateway, Program

_OTHER_SUPERVISORS = (
    r"supervisord|s6-supervise|runsv|supervise-daemon|PM2|Hermes\.app|hermes-desktop|electron"
)

Verdict = tuple[Supervision, "Conflict | None"]


def installed_services() -> dict[str, list[Supervision]]:
    """By the profile folder that they serve."""
    return {**launchd.by_served_folder(), **units.by_served_folder()}


def control(home: Home, profile: str, supervision: Supervision) -> Supervisor:
    from hermes_ops.onhost.supervisors import docker
    from hermes_ops.onhost.supervisors.process import Detached

    kinds: dict[str, type[Supervisor]] = {
        "systemd": systemd.Systemd,
        "launchd": launchd.Launchd,
        "docker": docker.S6 if supervision.unit else docker.Container,
        "process": Detached,
    }
    return kinds[supervision.kind](home, profile, supervision)


def identify(
    profile: str,
    declared: Supervision,
    entry: processes.Entry | None,
    found: list[Supervision],
    program: Program | None = None,
) -> Verdict:
    program = program or Gateway(profile)
    if declared.kind == "external":
        return declared, None
    holder = _holder(entry, found, declared) if entry else None
    known = [*found, *filter(None, [holder or _named(declared)])]
    candidates = list({(service.unit, service.system): service for service in known}.values())
    if len(candidates) > 1 or (entry and not holder):
        candidates = [service for service in candidates if service == holder or _may_start(service)]

    if len(candidates) > 1:
        detail = (
            f"{' and '.join(map(str, candidates))} both run this {program.name}, and will evict each other."
        )
        return candidates[0], Conflict("competing_units", detail, "Keep one, and stop and disable the other.")
    if entry and candidates and not holder:
        detail = (
            f"Process {entry.pid} runs the {program.name} outside its {candidates[0]}, which cannot start."
        )
        return candidates[0], Conflict(
            "stray_process", detail, f"End it with `kill {entry.pid}`, then apply again."
        )
    if candidates or (found and not entry):
        return _as_declared(program, (candidates or found)[0], declared)
    if entry and _has_other_supervisor(entry):
        return Supervision("external"), None
    if declared.kind == "process" or (entry and declared.kind == "auto"):
        return Supervision("process"), None
    return (found[0], None) if found else _to_install(program, declared)


def _holder(entry: processes.Entry, found: list[Supervision], declared: Supervision) -> Supervision | None:
    """The service that started this process."""
    for job in found:
        holder = launchd.loaded(job) if job.kind == "launchd" else None
        if holder and holder[1] in (entry.pid, entry.parent):
            return job
    unit = units.holding(entry.pid)
    if unit is None or unit in found or unit.unit == _unit_name(declared):
        return unit
    # A unit that starts Hermes through a script. The login's own unit, such as sshd's, is not one.
    scripted = units.mentions_hermes(unit) and systemd.show(unit).get("MainPID") in (
        str(entry.pid),
        str(entry.parent),
    )
    return unit if scripted else None


def _unit_name(declared: Supervision) -> str | None:
    return declared.unit and declared.unit.removesuffix(".service") + ".service"


def _named(declared: Supervision) -> Supervision | None:
    name = _unit_name(declared)
    if name is None or not systemd.is_present():
        return None
    choices = (units.describe(name, system) for system in (False, True))
    return next((unit for unit in choices if systemd.show(unit).get("LoadState") == "loaded"), None)


def _may_start(service: Supervision) -> bool:
    """A definition that is merely lying there competes with nothing."""
    if service.kind == "launchd":
        return launchd.loaded(service) is not None
    return service.enabled or systemd.show(service).get("ActiveState") in ("active", "activating")


def _as_declared(program: Program, service: Supervision, declared: Supervision) -> Verdict:
    if declared.kind in ("auto", service.kind):
        return service, None
    detail = f"The inventory says supervisor: {declared.kind}, but the {program.name} has the {service}."
    return service, Conflict("other_supervisor", detail, "Remove that service, or declare supervisor: auto.")


def _has_other_supervisor(entry: processes.Entry) -> bool:
    parent = processes.look_up(entry.parent)
    return bool(parent and re.search(_OTHER_SUPERVISORS, " ".join(parent.command[:2])))


def _to_install(program: Program, declared: Supervision) -> Verdict:
    use_process = f"Declare {program.name}.supervisor: process."
    if declared.kind in ("auto", "systemd") and systemd.is_present():
        name = _unit_name(declared) or program.unit
        service, path = Supervision("systemd", name), f"{units.folder_of(system=False)}/{name}"
    elif declared.kind in ("auto", "launchd") and launchd.is_present():
        name = declared.unit or program.label
        service, path = Supervision("launchd", name), os.path.expanduser(f"{launchd.AGENTS}/{name}.plist")
    else:
        wanted = "systemd or launchd" if declared.kind == "auto" else declared.kind
        return Supervision("process"), Conflict("no_supervisor", f"This host has no {wanted}.", use_process)
    service = service._replace(installed=False, enabled=False)
    if os.path.lexists(path):
        return service, Conflict("name_taken", f"{path} is there, and serves something else.", use_process)
    return service, None

"""Asking supervisors whether a gateway keeps dying."""

from __future__ import annotations

import time

from hermes_ops.model.facts import Site, Supervision
from hermes_ops.onhost.home import open_home
from hermes_ops.onhost.supervisors import launchd, systemd

_YOUNG_SECONDS = 60


def restarts(site: Site, services: dict[str, tuple[Supervision, float]]) -> dict[str, tuple[int, bool]]:
    """Given each service with the start of its live process, its restarts and whether they go on."""
    open_home(site)
    found = {}
    for profile, (service, started) in services.items():
        if service.kind == "systemd":
            said = systemd.show(service)
            count, waiting = int(said.get("NRestarts") or 0), said.get("SubState") == "auto-restart"
        else:
            job = launchd.loaded(service)
            count, waiting = max(job.runs - 1, 0) if job else 0, bool(job and job.runs and job.pid is None)
        # launchd counts deliberate restarts too.
        often = (
            service.kind == "systemd"
            and count >= 2
            and (not started or time.time() - started < _YOUNG_SECONDS)
        )
        found[profile] = count, waiting or (often and said.get("ActiveState") != "inactive")
    return found

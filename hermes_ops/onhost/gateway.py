"""A profile's gateway as it really is. Hermes's state files outlive it, and only name a process."""

from __future__ import annotations

import os
from typing import Any

from hermes_ops.hermes import api, layout
from hermes_ops.model.address import Address
from hermes_ops.model.digest import fingerprint
from hermes_ops.model.facts import Env, Platform, Process
from hermes_ops.onhost import files, network, processes
from hermes_ops.onhost.home import Home


def live(home: Home, profile: str) -> processes.Entry | None:
    for name in (layout.GATEWAY_PID, layout.GATEWAY_STATE):
        recorded = files.peek_json(home.path(profile, name))
        pid, start = recorded.get("pid"), recorded.get("start_time")
        entry = processes.look_up(pid) if isinstance(pid, int) and pid > 0 else None
        if entry and isinstance(start, int) and processes.started_at(entry, start):
            return entry
    return None


def identity(entry: processes.Entry | None) -> str:
    return f"{entry.pid}@{entry.start}" if entry else ""


def state(home: Home, profile: str, entry: processes.Entry) -> dict[str, Any]:
    """What this process has said of itself."""
    recorded = files.peek_json(home.path(profile, layout.GATEWAY_STATE))
    return recorded if recorded.get("pid") == entry.pid else {}


def api_key(home: Home, profile: str, entry: processes.Entry | None) -> str:
    started_with = processes.environment(entry.pid) if entry else {}
    return {**started_with, **home.env(profile)}.get(api.KEY, "")


def describe(home: Home, profile: str, entry: processes.Entry, salt: str) -> Process:
    said = state(home, profile, entry)
    started = _started(home, profile)
    listeners = network.sockets(entry.pid)
    inherited = processes.environment(entry.pid)
    if "--yolo" in entry.command:
        inherited[api.YOLO] = "1"  # as Hermes sets it for itself
    return Process(
        pid=entry.pid,
        identity=identity(entry),
        started=started,
        state=str(said.get("gateway_state") or "starting"),
        platforms=platforms(home, profile, said),
        served_profiles=[str(name) for name in said.get("served_profiles") or []],
        code_sha=said.get("code_sha"),
        listeners=listeners,
        env=describe_env(
            {name: inherited[name] for name in (api.KEY, *api.PLAIN_VARIABLES) if name in inherited}, salt
        ),
        api_status=_api_status({**inherited, **home.env(profile)}, listeners),
    )


def describe_env(values: dict[str, str], salt: str) -> Env:
    return Env(
        fingerprints={name: fingerprint(salt, value) for name, value in values.items()},
        plain={name: values[name] for name in api.PLAIN_VARIABLES if name in values},
        key_fault=api.key_fault(values[api.KEY]) if values.get(api.KEY) else None,
    )


def platforms(home: Home, profile: str, said: dict[str, Any]) -> dict[str, Platform]:
    """Without the rows that earlier processes left behind."""
    since = _started(home, profile) - 1
    return {
        name: Platform(
            str(row.get("state")),
            home.redact(str(row["error_message"])) if row.get("error_message") else None,
        )
        for name, row in (said.get("platforms") or {}).items()
        if not row.get("updated_at") or _seconds(row["updated_at"]) >= since
    }


def _seconds(moment: str) -> float:
    from datetime import datetime

    return datetime.fromisoformat(moment.replace("Z", "+00:00")).timestamp()


def _started(home: Home, profile: str) -> float:
    path = home.path(profile, layout.GATEWAY_PID)
    return os.path.getmtime(path) if os.path.exists(path) else 0.0


def _api_status(env: dict[str, str], listeners: list[Address]) -> int | None:
    """Only a socket that the gateway itself holds is shown the key."""
    port = env.get(api.PORT) or str(api.DEFAULT_PORT)
    listener = next((address for address in listeners if str(address.port) == port), None)
    return network.knock(listener, env[api.KEY]) if listener and env.get(api.KEY) else None

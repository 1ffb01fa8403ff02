"""The `hermes serve` and `hermes dashboard` processes of a home, and restarting one.

Hermes keeps no pid file for them, so they are known by their command line and their home.
"""

from __future__ import annotations

import json
import os
import re
import socket
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from hermes_ops.hermes import serve
from hermes_ops.model.address import Address
from hermes_ops.model.errors import HostError
from hermes_ops.model.facts import Supervision
from hermes_ops.model.serve import Server
from hermes_ops.onhost import account, files, gateway, network, processes
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.supervisors import choose, launchd, units
from hermes_ops.onhost.supervisors.base import Supervisor
from hermes_ops.onhost.supervisors.program import Program

START_TIMEOUT = 120
TOKEN_FILE = "serve.env"


class Found(NamedTuple):
    entry: processes.Entry
    profile: str
    arguments: list[str]
    port: int
    env: dict[str, str]


class Serve(Program):
    """A home may have several, so one is told from another by its port."""

    name = "serve"
    unit, label = serve.UNIT, serve.LABEL

    def __init__(self, profile: str, arguments: list[str], *ports: int) -> None:
        self.profile, self._arguments, self._ports = profile, arguments, ports

    def command(self, home: Home) -> list[str]:
        return [home.executable(), "-p", self.profile, *self._arguments]

    def find(self, home: Home) -> Found | None:
        """On the first of its ports that has one."""
        alive = {found.port: found for found in _alive(home) if found.profile == self.profile}
        return next((alive[port] for port in self._ports if port in alive), None)

    def live(self, home: Home) -> processes.Entry | None:
        found = self.find(home)
        return found.entry if found else None

    @staticmethod
    def may_be_in(definition: str) -> bool:
        return "hermes" in definition

    def served_folder(self, words: list[str], hermes_home: str) -> str | None:
        run = serve.invocation(words, hermes_home)
        return run.folder if run and run.port in (None, *self._ports) else None

    def secrets_file(self, home: Home) -> str:
        return home.ours(TOKEN_FILE)

    def services(self, home: Home) -> list[Supervision]:
        found = {**launchd.by_served_folder(self), **units.by_served_folder(self)}
        return found.get(os.path.realpath(home.path(self.profile)), [])


def running(home: Home) -> list[Server]:
    servers = []
    for found in _alive(home):
        program = Serve(found.profile, found.arguments, found.port)
        supervision, conflict = choose.identify(
            found.profile, Supervision(), found.entry, program.services(home)
        )
        if conflict and conflict.reason == "stray_process":
            supervision = Supervision("process")  # it goes on as it was run
        servers.append(describe(found, supervision))
    return servers


def describe(found: Found, supervision: Supervision) -> Server:
    entry = found.entry
    return Server(
        entry.pid,
        gateway.identity(entry),
        found.profile,
        found.arguments,
        found.port,
        network.sockets(entry.pid),
        Supervision("external") if _is_anothers(found, supervision) else supervision,
    )


def control(home: Home, server: Server) -> Supervisor:
    """Take it while the server runs: one started by hand then comes back with the environment that it had."""
    program = Serve(server.profile, server.arguments, server.port)
    return choose.control(home, server.profile, server.supervision).of(program)


def restart(supervisor: Supervisor) -> dict[str, Any]:
    """Whether or not it still runs. Returns the new process's `/api/status`."""
    home, program = supervisor.home, supervisor.program
    old = gateway.identity(program.live(home))
    supervisor.restart()
    deadline = time.monotonic() + START_TIMEOUT
    detail, reason = f"`hermes serve` did not answer within {START_TIMEOUT} s.", "start_timeout"
    while time.monotonic() < deadline:
        entry = program.live(home)
        if entry and gateway.identity(entry) != old:
            if said := next(filter(None, map(status, network.sockets(entry.pid))), None):
                return said
        elif supervisor.gave_up():
            detail, reason = "`hermes serve` exited as it started.", "start_failed"
            break
        time.sleep(0.1)
    raise HostError("serve", detail, f"Read {supervisor.log_hint()} on the host.", reason, supervisor.profile)


def status(listener: Address) -> dict[str, Any] | None:
    """The public `/api/status` of a serve on this machine. None if anything else, or nothing, answers."""
    address = listener.from_inside
    try:
        with socket.create_connection(address, timeout=10) as connection:
            connection.sendall(f"GET /api/status HTTP/1.0\r\nHost: {address}\r\n\r\n".encode())
            with connection.makefile("rb") as reply:
                said = json.loads(reply.read(1 << 20).partition(b"\r\n\r\n")[2])
    except (OSError, ValueError):
        return None
    return said if isinstance(said, dict) and "auth_required" in said else None


def is_migrated(home: Home) -> bool:
    """Newer Hermes moves the backend into the gateway, and disables its unit for good."""
    return files.peek_json(os.path.join(home.root, serve.MIGRATION)).get("state") == "done"


def _is_anothers(found: Found, supervision: Supervision) -> bool:
    """Desktop's, a container's, or one that a bot started from inside its gateway's unit."""
    return (
        found.env.get("HERMES_DESKTOP") == "1"
        or found.port == 0  # only whatever started it knows where it listens
        or processes.link(os.getpid(), "ns/pid") != processes.link(found.entry.pid, "ns/pid")
        or any(supervision in serving for serving in units.by_served_folder().values())
    )


def _alive(home: Home) -> list[Found]:
    profiles = {os.path.realpath(home.path(name)): name for name in home.profiles()}
    alive = {}
    for pid in _candidates():
        entry = processes.look_up(pid)
        # Not the shell, sudo or editor that merely has those words among its arguments.
        if not (entry and re.match(r"(?i)python|hermes$", os.path.basename(entry.command[0]))):
            continue
        env = _environment(pid)
        if not env:  # another account's
            continue
        named = env.get("HERMES_HOME") or f"{env.get('HOME') or os.path.expanduser('~')}/.hermes"
        hermes_home = os.path.join(processes.working_folder(pid) or "/", named)
        run = serve.invocation([word for word in entry.command if word], hermes_home)
        if run and run.port is not None and (profile := profiles.get(os.path.realpath(run.folder))):
            alive[pid] = Found(entry, profile, run.arguments, run.port, env)
    return [found for found in alive.values() if found.entry.parent not in alive]


def _candidates() -> Iterator[int]:
    if processes.has_proc():
        pids = filter(str.isdigit, os.listdir(processes.PROC))
        rows = [(pid, files.peek(f"{processes.PROC}/{pid}/cmdline")) for pid in pids]
    else:
        listing = account.run(["ps", "-xww", "-o", "pid=,command="]).out
        rows = re.findall(r"(?m)^\s*(\d+) (.*)$", listing)
    return (int(pid) for pid, line in rows if "hermes" in line and ("serve" in line or "dashboard" in line))


def _environment(pid: int) -> dict[str, str]:
    if processes.has_proc():
        return processes.environment(pid)
    line = account.run(["ps", "-Eww", "-o", "command=", "-p", str(pid)]).out.strip()
    return dict(re.findall(r" (\w+)=(.*?)(?= \w+=|$)", line))

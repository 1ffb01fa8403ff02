"""A gateway seen from inside its container: under s6, or as the container's own command."""

from __future__ import annotations

import os

from hermes_ops.hermes import layout
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.model.container import INSIDE, STAND_IN
from hermes_ops.model.facts import Supervision
from hermes_ops.onhost import account, files, processes
from hermes_ops.onhost.supervisors import choose
from hermes_ops.onhost.supervisors.base import STOP_TIMEOUT, Supervisor

CONTAINER = Supervision("docker")
SLOTS = "/run/service"
_TOOLS = "/command"
# Hermes has no command that only gives an existing profile its slot.
_REGISTER = (
    "import sys; from hermes_cli.service_manager import S6ServiceManager as Manager;"
    "Manager().register_profile_gateway(sys.argv[1], start_now=False)"
)


class Handover(Exception):
    """Only the engine can take this step, and it will end this program."""


def verdict(
    folder: str, profile: str, entry: processes.Entry | None, services: list[Supervision]
) -> choose.Verdict:
    found = identify(folder, profile, entry)
    return (found, None) if found else choose.identify(profile, Supervision(), entry, services)


def identify(folder: str, profile: str, entry: processes.Entry | None) -> Supervision | None:
    """None for a gateway that the container does not run, such as one started by `docker exec`."""
    if os.environ[INSIDE] == STAND_IN:
        return CONTAINER
    slot = f"gateway-{profile}"
    parent = processes.look_up(entry.parent) if entry else None
    if has_s6() and (entry is None or (parent and parent.command[:2] == ["s6-supervise", slot])):
        state = files.peek_json(f"{folder}/{layout.GATEWAY_STATE}")
        return Supervision("docker", slot, enabled=state.get("desired_state", "running") == "running")
    if entry:
        # Whatever `docker exec` starts has a session of its own.
        is_command = os.getsid(entry.pid) == 1 or bool(parent and "rc.init" in " ".join(parent.command))
    else:
        first = processes.look_up(1)
        is_command = profile == DEFAULT_PROFILE and bool(first and "gateway" in first.command)
    return CONTAINER if is_command else None


def has_s6() -> bool:
    return os.path.isdir(f"{SLOTS}/gateway-{DEFAULT_PROFILE}")


class Container(Supervisor):
    def restart(self) -> None:
        raise Handover

    def stop(self) -> None:
        raise Handover

    def gave_up(self) -> bool:
        return False  # this program would have ended with it

    def log_hint(self) -> str:
        return "the container's `docker logs`"


class S6(Supervisor):
    _started = ""

    def set_enabled(self, enabled: bool) -> None:
        """The container's boot script reads this, and the gateway keeps it."""
        path = self.home.path(self.profile, layout.GATEWAY_STATE)
        files.replace_json(
            path, {**files.peek_json(path), "desired_state": "running" if enabled else "stopped"}
        )

    def restart(self) -> None:
        self.stop()
        self.set_enabled(True)  # as `hermes gateway restart` does
        self.start()

    def start(self) -> None:
        if not os.path.isdir(self._slot):
            self._register()
        processes.wait_until(lambda: self._run("svok").code == 0, 10)
        self._s6("svc", "-u", "-wu", "-T", "10000")
        self._started = self._s6("svstat", "-o", "pid")

    def stop(self) -> None:
        if os.path.isdir(self._slot):
            self._s6("svc", "-d", "-wD", "-T", str(STOP_TIMEOUT * 1000))

    def gave_up(self) -> bool:
        return self._started == "-1" or self._s6("svstat", "-o", "pid") != self._started

    def log_hint(self) -> str:
        return os.path.join(self.home.root, "logs", "gateways", self.profile, "current")

    @property
    def _slot(self) -> str:
        return f"{SLOTS}/{self.supervision.unit}"

    def _register(self) -> None:
        found = self.home.installation()
        command = [(found and found.python) or "/opt/hermes/.venv/bin/python", "-c", _REGISTER, self.profile]
        done = account.run(command, env=account.environment(HERMES_HOME=self.home.root))
        if done.code != 0:
            raise self._failed("register_profile_gateway", done.last_line)

    def _s6(self, tool: str, *options: str) -> str:
        done = self._run(tool, *options)
        if done.code != 0:
            raise self._failed(f"s6-{tool} {' '.join(options)} {self._slot}", done.last_line)
        return done.out.strip()

    def _run(self, tool: str, *options: str) -> account.Output:
        command = [f"{_TOOLS}/s6-{tool}", *options, self._slot]
        return account.run(command, timeout=STOP_TIMEOUT + 10, as_root=os.getuid() == 0)

"""Letting running turns finish while new ones are turned away."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING

from hermes_ops.hermes import api, layout
from hermes_ops.model.errors import Refused
from hermes_ops.onhost import files, gateway, network, processes, progress
from hermes_ops.onhost.home import Home

if TYPE_CHECKING:
    from subprocess import Popen

_PRINCIPAL = "hermes-ops"
_ACKNOWLEDGE_TIMEOUT = 30


class Drain:
    """Hermes's drain marker outlives restarts, so each has a watchdog that removes it if we are killed."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._watchdogs: dict[str, Popen[bytes]] = {}

    def __enter__(self) -> Drain:
        return self

    def __exit__(self, *_: object) -> None:
        self.release_all()

    def release_all(self) -> None:
        for profile in list(self._watchdogs):
            self.release(profile)

    def wait_for(self, profiles: list[str], timeout: float) -> None:
        running = {name: entry for name in profiles if (entry := gateway.live(self._home, name))}
        deadline = time.monotonic() + timeout
        for profile in running:
            self._mark(profile)
        for profile, entry in running.items():
            progress.say(f"draining the gateway of {profile}")
            self._wait(profile, entry, deadline, timeout)

    def release(self, profile: str) -> None:
        watchdog = self._watchdogs.pop(profile, None)
        if watchdog:
            watchdog.communicate()

    def _mark(self, profile: str) -> None:
        import subprocess

        clear_leftover(self._home, profile)
        path = self._home.path(profile, layout.DRAIN_MARKER)
        if os.path.exists(path):
            return  # someone else is draining it, and the marker is theirs to remove
        command = ["/bin/sh", "-c", 'read _; rm -f -- "$0"', path]
        self._watchdogs[profile] = subprocess.Popen(
            command, stdin=subprocess.PIPE, start_new_session=True, user=os.geteuid(), group=os.getegid()
        )
        files.replace_json(path, {"action": "drain", "principal": _PRINCIPAL, "epoch": _epoch()})

    def _wait(self, profile: str, entry: processes.Entry, deadline: float, timeout: float) -> None:
        def acknowledged() -> bool:
            draining = gateway.state(self._home, profile, entry).get("gateway_state") == "draining"
            return draining or not processes.is_alive(entry)

        if not processes.wait_until(acknowledged, _ACKNOWLEDGE_TIMEOUT):
            detail = f"Gateway process {entry.pid} ignored a drain request for {_ACKNOWLEDGE_TIMEOUT} s."
            fix = "It may be hung. Restart it by hand, then run this again."
            raise Refused("drain", detail, fix, "no_drain", profile)
        time.sleep(0.1)  # it writes its state first, and its count of turns right after
        counted = _counts_api_turns(self._home)
        if not processes.wait_until(
            lambda: not self._turns(profile, entry, counted), deadline - time.monotonic()
        ):
            detail = f"Turns were still running after {timeout:g} s. Nothing was changed."
            fix = "Try again later, or raise rollout.drain_timeout."
            raise Refused("drain", detail, fix, "drain_timeout", profile)

    def _turns(self, profile: str, entry: processes.Entry, api_turns_counted: bool) -> int:
        if not processes.is_alive(entry):
            return 0
        turns = int(gateway.state(self._home, profile, entry).get("active_agents") or 0)
        if api_turns_counted:
            return turns
        ports = {address.port for address in network.sockets(entry.pid)}
        return turns + sum(address.port in ports for address in network.sockets(entry.pid, "ESTABLISHED"))


def clear_leftover(home: Home, profile: str) -> None:
    """Remove a marker of ours that outlived even its watchdog. Call it only under the lock."""
    path = home.path(profile, layout.DRAIN_MARKER)
    if files.peek_json(path).get("principal") == _PRINCIPAL:
        files.discard(path)


def _counts_api_turns(home: Home) -> bool:
    """Older gateways do not, and their open connections have to stand in."""
    found = home.installation()
    folder = f"{found.code}/gateway/platforms" if found and found.code else ""
    sources = (name for name in files.names_in(folder) if name.startswith("api_server"))
    return any(api.DRAINING_CODE in files.peek(f"{folder}/{name}") for name in sources)


def _epoch() -> str:
    """Makes the marker lapse at a reboot."""
    first = processes.look_up(1) if processes.has_proc() else None
    return f"{files.peek('/proc/sys/kernel/random/boot_id').strip()}:{first.start}" if first else ""

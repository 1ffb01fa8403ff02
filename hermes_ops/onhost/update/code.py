"""The code that Hermes runs from: moving it to another version, and back."""

from __future__ import annotations

import shlex
from typing import Any

from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.facts import Installation
from hermes_ops.onhost import account, installation
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.update.environment import PACKAGE, TIMEOUT, Environment


class Code:
    """An install from PyPI. A checkout builds on it, since it may have an environment too."""

    def __init__(self, home: Home, found: Installation, lock: int | None = None) -> None:
        self.home, self.found = home, found
        self.notes: list[Check] = []
        self.way_back: dict[str, Any] = {}  # stored, for the run after a crash
        self._environment = Environment(found.python) if found.python else None
        self._lock = lock

    @property
    def environment(self) -> Environment:
        assert self._environment is not None
        return self._environment

    def source(self) -> str:
        return PACKAGE

    def is_detached(self) -> bool:
        return False

    def latest(self) -> str:
        return self.environment.latest(self.run)

    def lacks(self, latest: str) -> bool:
        return installation.release(self.found.version or "") < installation.release(latest)

    def require_movable(self, target: str) -> None:
        if not installation.release(target):
            detail = f"{target} is not a release's number, and this install is from PyPI."
            raise Refused("update", detail, "Pin a release such as 0.19.0 for this host.", "bad_version")
        command = self._install_command(target)
        if not self.environment.is_writable():
            detail = f"{account.name()} may not write to {self.environment.folder}."
            raise Refused("update", detail, f"As its owner, run: {shlex.join(command)}", "not_permitted")

    def fetch(self, target: str, pinned: bool) -> None:
        """All that can be done while Hermes still runs."""
        if self._environment:
            self._environment.keep()

    def mark_way_back(self) -> None:
        """At the last moment before `move`."""

    def can_read_converted_store(self) -> bool:
        """After `fetch`, of the target."""
        return False

    def move(self, target: str, pinned: bool) -> None:
        self.must(self._install_command(target), "The installer")

    def put_back(self) -> None:
        if self._environment:
            self._environment.put_back()

    def tidy(self) -> None:
        if self._environment:
            self._environment.discard()

    def run(self, command: list[str]) -> account.Output:
        env = account.environment(HERMES_HOME=self.home.root, GIT_TERMINAL_PROMPT="0", NO_COLOR="1")
        done = account.run(command, env=env, timeout=TIMEOUT, keep_open=(self._lock,) if self._lock else ())
        return done._replace(err=self.home.mask(done.err)) if done.code else done

    def must(self, command: list[str], who: str) -> str:
        done = self.run(command)
        if done.code != 0:
            fix = f"Run `{shlex.join(command)}` on the host to see more."
            raise HostError(
                "update", f"{who} failed: {self.home.redact(done.last_line)}", fix, "installer_failed"
            )
        return done.out.strip()

    def _install_command(self, target: str) -> list[str]:
        return self.environment.command(
            "install", f"{PACKAGE}{self.environment.extras()}=={target.lstrip('v')}"
        )

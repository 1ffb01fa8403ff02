"""A detached process that nothing supervises."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hermes_ops.model.facts import Supervision
from hermes_ops.onhost import account, files, network, processes
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.supervisors import systemd, units
from hermes_ops.onhost.supervisors.base import STOP_TIMEOUT, Supervisor
from hermes_ops.onhost.supervisors.program import Gateway, Program


class Detached(Supervisor):
    def __init__(
        self, home: Home, profile: str, supervision: Supervision, program: Program | None = None
    ) -> None:
        super().__init__(home, profile, supervision, program)
        # Whoever started it by hand may have exported its keys, or meant it to work in that folder.
        old = self.program.live(home)
        self._env = (processes.environment(old.pid) if old else None) or account.environment()
        self._folder = (processes.working_folder(old.pid) if old else None) or account.working_folder()
        self._child: subprocess.Popen[bytes] | None = None

    def restart(self) -> None:
        old = self.program.live(self.home)
        listeners = network.sockets(old.pid) if old else []
        self.stop()
        # macOS holds a closed port for half a minute, and Hermes exits if it finds its port taken.
        processes.wait_until(lambda: not any(map(network.is_busy, listeners)), 35)
        os.makedirs(os.path.dirname(self.log_hint()), exist_ok=True)
        command = self.program.command(self.home)
        with self._sparing_another_homes_unit() as force:
            log = os.open(self.log_hint(), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            self._child = subprocess.Popen(
                command + force,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**self._secrets(), **self._env, "HERMES_HOME": self.home.root},
                cwd=self._folder,
                start_new_session=True,
                user=os.geteuid(),
                group=os.getegid(),
            )
            os.close(log)

    def stop(self) -> None:
        entry = self.program.live(self.home)
        if entry is None and self._child and self._child.poll() is None:
            entry = processes.look_up(self._child.pid)
        # Hermes takes SIGINT for a planned stop, and SIGTERM for an accident.
        for ending in (signal.SIGINT, signal.SIGKILL):
            if entry and processes.is_alive(entry):
                with suppress(ProcessLookupError):
                    os.kill(entry.pid, ending)
                processes.wait_until(lambda: not processes.is_alive(entry), STOP_TIMEOUT)

    def gave_up(self) -> bool:
        return self._child is not None and self._child.poll() is not None

    def log_hint(self) -> str:
        return self.home.path(self.profile, "logs", f"{self.program.name}.out.log")

    @contextmanager
    def _sparing_another_homes_unit(self) -> Iterator[list[str]]:
        """Hermes takes any user unit with its usual name for its own: it will not start beside it unless
        forced, and then rewrites it to serve this home. Yields the arguments that it needs."""
        if not isinstance(self.program, Gateway):
            yield []
            return
        path = f"{units.folder_of(system=False)}/{self.program.unit}"
        original = files.read(path)
        system_unit = f"{units.folder_of(system=True)}/{self.program.unit}"
        try:
            yield ["--force"] if original or os.path.exists(system_unit) else []
            if original:
                processes.wait_until(lambda: self.program.live(self.home) or self.gave_up(), STOP_TIMEOUT)
        finally:
            if original and files.read(path) != original:
                files.replace(path, original)
                systemd.systemctl(False, "daemon-reload")

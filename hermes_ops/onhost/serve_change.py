"""Changing the declared serve, as a transaction's part."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from hermes_ops.hermes import serve as known
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.facts import ServeQuery
from hermes_ops.model.transaction import ServeStep
from hermes_ops.onhost import files, network, processes, progress, serve, stored
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.serve_state import DeclaredServe
from hermes_ops.onhost.supervisors.base import STOP_TIMEOUT


class ServeChange:
    """Call `prepare`, `writes` and `perform`; on failure, `undo_around`."""

    def __init__(self, home: Home, query: ServeQuery | None, step: ServeStep) -> None:
        self._home, self._step = home, step
        self._before = before = DeclaredServe(home, query)
        if before.supervision != step.supervision:
            raise Refused("serve", "Its supervisor changed after the plan.", "Apply again.", "unsettled")
        self._supervisor = before.supervisor(step.supervision)
        by_hand = step.supervision._replace(kind="process")
        self._former = before.supervisor(step.supervision if step.supervision.installed else by_hand, True)
        self._begun = False

    def prepare(self) -> list[Check]:
        return self._supervisor.prepare(self._step.action != "stop")

    def writes(self) -> dict[str, bytes]:
        if not self._before.ours or self._step.action in ("enable", "stop"):
            return {}
        token = self._home.ours(serve.TOKEN_FILE)
        if not os.path.exists(token):
            # Not in .env, from where it would override the token that Desktop gives a backend of its own.
            files.replace(token, f"{known.TOKEN}={os.urandom(32).hex()}\n".encode())
        return {**self._supervisor.definition(), self._home.ours(stored.SERVE): self._before.record()}

    def perform(self) -> None:
        step, supervisor = self._step, self._supervisor
        self._begun = True
        if step.action == "stop":
            self._stop()
            return
        if self._before.ours and step.action != "enable":
            supervisor.reload()
        if not step.supervision.enabled:
            supervisor.set_enabled(True)
        if step.action != "enable":
            progress.say(f"{step.action}ing serve")
            if not step.supervision.installed:
                self._former.stop()
            self._prove(serve.restart(supervisor)["auth_required"])

    def undo_around(self, undo_the_rest: Callable[[], str]) -> str:
        """Returns a sentence on how far that went."""
        if not self._begun:
            return undo_the_rest()
        with suppress(HostError):  # while its definition is still there
            self._supervisor.stop()
            self._supervisor.set_enabled(self._step.supervision.enabled)
        outcome = undo_the_rest()
        try:
            self._supervisor.reload()
            if self._before.found:
                serve.restart(self._former)
        except HostError as error:
            return f"The changes were undone, but serve did not come back: {error.check.detail}"
        return outcome

    def _stop(self) -> None:
        progress.say("stopping serve")
        home, supervisor = self._home, self._supervisor
        if self._step.supervision.installed:
            supervisor.stop()
            supervisor.set_enabled(False)
        else:
            self._former.stop()
        if not processes.wait_until(lambda: not supervisor.program.live(home), STOP_TIMEOUT):
            raise self._failure("It is still running after it was stopped.", "still_running")
        if self._before.ours and self._step.supervision.installed:
            for path in supervisor.definition():
                files.discard(path)
            supervisor.reload()
        for name in (serve.TOKEN_FILE, stored.SERVE):
            files.discard(home.ours(name))

    def _prove(self, asks_for_login: object) -> None:
        entry, wanted = self._supervisor.program.live(self._home), self._step.opens
        listeners = network.sockets(entry.pid) if entry else []
        if wanted and wanted not in listeners:
            elsewhere = ", ".join(map(str, listeners)) or "nothing"
            raise self._failure(f"Wanted {wanted}, listening on {elsewhere}.", "not_listening")
        if wanted and wanted.host not in known.TOKEN_BINDS and not asks_for_login:
            raise self._failure(f"It came up on {wanted} without asking for a login.", "no_auth")

    def _failure(self, detail: str, reason: str) -> HostError:
        return HostError("serve", detail, f"Read {self._supervisor.log_hint()} on the host.", reason)

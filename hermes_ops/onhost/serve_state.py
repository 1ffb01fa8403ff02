"""The one serve that the inventory declares, or once declared: how it stands, and changing it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import suppress

from hermes_ops.hermes import serve as known
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.facts import Address, Conflict, ServeFacts, ServeQuery, Supervision
from hermes_ops.model.transaction import ServeStep, Transaction
from hermes_ops.onhost import files, network, processes, progress, record, serve
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.supervisors import choose
from hermes_ops.onhost.supervisors.base import STOP_TIMEOUT, Supervisor

RECORD = "serve.json"


class Standing:
    def __init__(self, home: Home, query: ServeQuery | None) -> None:
        self.home = home
        self._recorded = recorded = record.load_versioned(home.ours(RECORD)) or {}
        self._query = query = query or ServeQuery([], recorded["port"], Supervision(recorded["kind"]))
        bind = network.own_address(query.binds[0]) if query.binds else None
        self.address = Address(bind, query.port) if bind else None
        # The recorded port comes first, so that a serve which is to move is found where it is.
        self._ports = (recorded.get("port", query.port), query.port)
        arguments = ["serve", "--host", bind or known.DEFAULT_BIND, "--port", str(query.port)]
        self._wanted = serve.Serve(DEFAULT_PROFILE, arguments, *self._ports)
        self.found = self._wanted.find(home)
        entry, services = self.found.entry if self.found else None, self._wanted.services(home)
        self.supervision, self.conflict = choose.identify(
            DEFAULT_PROFILE, query.supervision, entry, services, self._wanted
        )
        self.listeners: list[Address] = []
        if self.found:
            server = serve.describe(self.found, self.supervision)
            self.supervision, self.listeners = server.supervision, server.listeners
        kind, unit, system, installed, _ = self.supervision
        self._as_recorded = (recorded.get("kind"), recorded.get("unit"), False) == (kind, unit, system)
        self.ours = self._as_recorded or not installed or (kind == "process" and not self.found)
        if not (self.found and self.found.port == query.port):
            self._look_at_port(unclaimed=not (self.found or services or recorded))

    def _look_at_port(self, unclaimed: bool) -> None:
        binds = filter(None, map(network.own_address, self._query.binds))
        busy = list(filter(network.is_busy, (Address(bind, self._query.port) for bind in binds)))
        theirs = self.supervision.kind == "external"
        answering = [address for address in busy if (unclaimed or theirs) and serve.status(address)]
        if answering:
            self.supervision, self.conflict, self.listeners = Supervision("external"), None, answering
            self.ours = False
        elif self.address in busy and not theirs:
            detail = f"Something else listens on {self.address}."
            self.conflict = Conflict("port_in_use", detail, "End it, or choose another serve.port.")

    def facts(self) -> ServeFacts:
        stored = self.home.env(DEFAULT_PROFILE).get(known.PASSWORD_HASH, "")
        inherited = self.found.env.items() if self.found else ()
        return ServeFacts(
            supervision=self.supervision,
            conflict=self.conflict,
            address=self.address,
            pid=self.found.entry.pid if self.found else None,
            listeners=self.listeners,
            recorded=bool(self._recorded),
            ours=self.ours,
            outdated=self._as_recorded and self._is_outdated(),
            migrated=serve.is_migrated(self.home),
            hash_salt=stored.split("$")[4] if stored.startswith(known.HASH_PREFIX) else None,
            inherited=[name for name, value in inherited if name.startswith(known.PREFIX) and value],
            began=processes.began(self.found.entry) if self.found else 0,
        )

    def _is_outdated(self) -> bool:
        if not (self.address and self.home.installation()):
            return False
        wanted = self.supervisor(self.supervision).definition()
        lost_token = not os.path.exists(self.home.ours(serve.TOKEN_FILE))
        return lost_token or any(files.read(path) != content for path, content in wanted.items())

    def supervisor(self, supervision: Supervision, as_found: bool = False) -> Supervisor:
        program = self._wanted
        if self.found and (as_found or not self.ours):
            program = serve.Serve(DEFAULT_PROFILE, self.found.arguments, *self._ports)
        return choose.control(self.home, DEFAULT_PROFILE, supervision).of(program)

    def record(self) -> bytes:
        kind, unit = self.supervision[:2]
        return json.dumps(
            {"format": record.FORMAT, "port": self._query.port, "kind": kind, "unit": unit}
        ).encode()


class Change:
    """A transaction's part in it: `prepare`, `writes`, `perform`; on failure, `undo_around`."""

    def __init__(self, home: Home, query: ServeQuery | None, step: ServeStep) -> None:
        self._home, self._step = home, step
        self._before = before = Standing(home, query)
        if before.supervision != step.supervision:
            raise Refused("serve", "Its supervisor changed after the plan.", "Apply again.", "unsettled")
        self._supervisor = before.supervisor(step.supervision)
        by_hand = step.supervision._replace(kind="process")
        self._former = before.supervisor(step.supervision if step.supervision.installed else by_hand, True)
        self._begun = False

    @classmethod
    def of(cls, home: Home, transaction: Transaction) -> Change | None:
        step = transaction.edits.serve
        return cls(home, transaction.query.serve, step) if step else None

    def prepare(self) -> list[Check]:
        return self._supervisor.prepare(self._step.action != "stop")

    def writes(self) -> dict[str, bytes]:
        if not self._before.ours or self._step.action in ("enable", "stop"):
            return {}
        token = self._home.ours(serve.TOKEN_FILE)
        if not os.path.exists(token):
            # Not in .env, from where it would override the token that Desktop gives a backend of its own.
            files.replace(token, f"{known.TOKEN}={os.urandom(32).hex()}\n".encode())
        return {**self._supervisor.definition(), self._home.ours(RECORD): self._before.record()}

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
        for name in (serve.TOKEN_FILE, RECORD):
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

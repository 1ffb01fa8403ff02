"""The one serve that the inventory declares, or once declared: how it stands."""

from __future__ import annotations

import os

from hermes_ops.hermes import serve as known
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.model.address import Address
from hermes_ops.model.facts import Conflict, ServeFacts, ServeQuery, Supervision
from hermes_ops.onhost import files, network, processes, serve, stored
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.supervisors import choose
from hermes_ops.onhost.supervisors.base import Supervisor


class DeclaredServe:
    def __init__(self, home: Home, query: ServeQuery | None) -> None:
        self.home = home
        self._recorded = recorded = stored.load(home, stored.SERVE)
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
        hashed = self.home.env(DEFAULT_PROFILE).get(known.PASSWORD_HASH, "")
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
            hash_salt=hashed.split("$")[4] if hashed.startswith(known.HASH_PREFIX) else None,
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
        return stored.encoded({"port": self._query.port, "kind": kind, "unit": unit})

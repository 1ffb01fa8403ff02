"""Everything that runs in a home, for work that has to take it all down and bring it all back."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.facts import Query, Supervision
from hermes_ops.model.serve import Server
from hermes_ops.model.transaction import GatewayStep
from hermes_ops.onhost import facts, gateway, processes, progress, restart, serve
from hermes_ops.onhost.drain import Drain
from hermes_ops.onhost.home import Home, open_home
from hermes_ops.onhost.supervisors import choose

_RETURN_SECONDS = 20


class Running(NamedTuple):
    gateways: dict[str, Supervision]
    servers: list[Server]

    @classmethod
    def now(cls, query: Query) -> Running:
        gateways = {}
        for name, found in facts.observe(query._replace(firewall=False)).profiles.items():
            supervision, process, conflict = found.gateway
            if process and conflict:
                raise Refused("gateway", conflict.detail, conflict.fix, conflict.reason, name)
            if process:
                gateways[name] = supervision if supervision.installed else Supervision("process")
        servers = serve.running(open_home(query.site))
        if query.serve and query.serve.supervision.kind == "external":
            theirs = query.serve
            servers = [
                s._replace(supervision=theirs.supervision) if s.port == theirs.port else s for s in servers
            ]
        return cls(gateways, servers)

    @classmethod
    def from_json(cls, stored: Any) -> Running:
        gateways, servers = stored
        return cls(
            {name: Supervision(*fields) for name, fields in gateways.items()},
            [
                Server(*fields)._replace(listeners=[], supervision=Supervision(*fields[-1]))
                for fields in servers
            ],
        )


class Services:
    """Make it while they still run: one that was started by hand then comes back with its environment."""

    def __init__(self, home: Home, running: Running) -> None:
        self.home, self.running, self.drain = home, running, Drain(home)
        self._gateways = {
            name: choose.control(home, name, supervision)
            for name, supervision in running.gateways.items()
            if supervision.kind != "external"
        }
        self._servers = [
            serve.control(home, each) for each in running.servers if each.supervision.kind != "external"
        ]
        theirs = {(name, "gateway") for name in running.gateways if name not in self._gateways}
        # Desktop starts its own backend again, on any free port, when it next needs it.
        ports = ((each.profile, each.port) for each in running.servers if each.supervision.kind == "external")
        theirs |= {(profile, f"serve on port {port}") for profile, port in ports if port}
        self._theirs = {key: identity for key, identity in self._their_processes().items() if key in theirs}

    def out_of_hand(self) -> list[str]:
        gateways = ["gateway" for name in self.running.gateways if name not in self._gateways]
        return [
            *gateways,
            *(str(each) for each in self.running.servers if each.supervision.kind == "external"),
        ]

    def look_at_theirs(self, code_moved: bool) -> Iterator[Check]:
        """What has become of those that something else runs. Hermes's updater may have ended them."""
        processes.wait_until(lambda: self._theirs.keys() <= self._their_processes().keys(), _RETURN_SECONDS)
        alive = self._their_processes() if self._theirs else {}
        for (profile, name), old in self._theirs.items():
            now = alive.get((profile, name))
            if now is None:
                detail = f"The external {name} ran before, and is down now."
                yield Check(
                    name.split()[0], "fail", detail, "Start it where it is run.", "not_running", profile
                )
            elif now == old and code_moved:
                detail = f"The external {name} still runs the old code."
                yield Check("code", "warn", detail, "Restart it where it is run.", "stale_code", profile)

    def _their_processes(self) -> dict[tuple[str, str], str]:
        gateways = {
            (name, "gateway"): gateway.identity(gateway.live(self.home, name))
            for name in self.running.gateways
        }
        servers = {
            (each.profile, f"serve on port {each.port}"): each.identity for each in serve.running(self.home)
        }
        return {key: identity for key, identity in {**gateways, **servers}.items() if identity}

    def require_control(self) -> None:
        for supervisor in [*self._gateways.values(), *self._servers]:
            supervisor.prepare(False)

    def wait_for_turns(self, timeout: float) -> None:
        self.drain.wait_for(list(self._gateways), timeout)

    def stop(self) -> None:
        for supervisor in [*self._gateways.values(), *self._servers]:
            progress.say(f"stopping {supervisor.program.name} of {supervisor.profile}")
            supervisor.stop()

    def restart(self) -> list[Check]:
        """Each is tried, whatever becomes of the others. Returns the failures."""
        failures = []
        for name, supervisor in self._gateways.items():
            try:
                restart.perform(
                    GatewayStep(name, "restart", supervisor.supervision, []), supervisor, self.drain
                )
                self._require_current_code(name)
            except HostError as error:
                failures.append(error.check)
        self.drain.release_all()
        for supervisor in self._servers:
            try:
                progress.say("restarting serve")
                serve.restart(supervisor)
            except HostError as error:
                failures.append(error.check)
        return failures

    def _require_current_code(self, profile: str) -> None:
        entry, found = gateway.live(self.home, profile), self.home.installation()
        running = entry and gateway.state(self.home, profile, entry).get("code_sha")
        if running and found and found.commit and not found.commit.startswith(str(running)):
            detail = f"The gateway of {profile} runs {running!s:.10}, and the checkout is {found.commit:.10}."
            raise HostError("code", detail, "See which Hermes its service starts.", "stale_code", profile)

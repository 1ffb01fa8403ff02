"""One host for the length of a run: its one connection, and what was last seen of it."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, TypeVarTuple

from hermes_ops.connection import wire
from hermes_ops.connection.channel import Channel
from hermes_ops.connection.route import Route
from hermes_ops.hermes import layout
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Host
from hermes_ops.model.errors import HostError, Refused, Skipped, Unreachable

# The rest is imported while the first login is under way.
if TYPE_CHECKING:
    from hermes_ops.model.facts import Facts, Query, Site
    from hermes_ops.resources.observed import Observed

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


TURN_SECONDS = 900  # how long to wait for a call that spends a model turn


class Session:
    def __init__(self, host: Host, salt: str, forks: threading.Semaphore, say: Callable[[str], None]) -> None:
        self.host = host
        self.say = say
        self._salt = salt
        self.route = self._new_route()
        self._forks = forks
        self._first_contact = threading.Lock()
        self._seen: Observed | HostError | None = None

    @property
    def site(self) -> Site:
        return self.query.site

    @property
    def query(self) -> Query:
        from hermes_ops.resources import query

        return query.of(self.host, self._salt, self.route.engine)

    def observed(self) -> Observed:
        """Connects on first use. A host that could not be reached is not tried again."""
        with self._first_contact:
            if self._seen is None:
                try:
                    self._meet()
                except HostError as error:
                    asleep = self.host.sleeps and isinstance(error, Unreachable)
                    self._seen = (
                        Skipped("connection", f"Asleep: {error.check.detail}", None, "asleep")
                        if asleep
                        else error
                    )
        if isinstance(self._seen, HostError):
            raise self._seen
        assert self._seen is not None
        return self._seen

    def look_again(self, firewall: bool = False) -> Observed:
        return self.saw(self._observe(firewall))

    def forget(self) -> None:
        """The next question is put to the host afresh. A connection that works is kept."""
        if isinstance(self._seen, HostError) or self.route.is_broken:
            self.route.close()
            self.route = self._new_route()
        self._seen = None

    def saw(self, facts: Facts) -> Observed:
        from hermes_ops.resources.observed import Observed

        complete = (found.files.keys() == set(layout.MANAGED_FILES) for found in facts.profiles.values())
        if not (facts.profiles.keys() >= self.host.profiles.keys() and all(complete)):
            raise HostError(
                "connection",
                "The host's reply leaves out what was asked for.",
                "Check its Python.",
                "bad_reply",
            )
        self._seen = Observed(facts._replace(engine=self.route.engine), self._salt)
        return self._seen

    def call(
        self, function: Callable[[*Arguments], Result], *arguments: *Arguments, timeout: float = 60
    ) -> Result:
        with self._forks:
            return self._channel().call(function, *arguments, timeout=timeout, on_progress=self.say)

    def close(self) -> None:
        self.route.close()

    def _new_route(self) -> Route:
        return Route(
            self.host.target, self.host.container, list({server.bind for server in self.host.api_servers})
        )

    def _channel(self) -> Channel:
        if self.host.target.kind == "http":
            raise Skipped("connection", "Known only by its URL, and this needs a shell.", None, "no_shell")
        return self.route.channel()

    def _observe(self, firewall: bool = False) -> Facts:
        with self._forks:
            self._channel()
        from hermes_ops.onhost.facts import observe

        query = self.query
        return self.call(observe, query._replace(firewall=True) if firewall else query)

    def _meet(self) -> None:
        host = self.host
        is_local = host.target.kind == "local"
        here = os.uname().nodename
        if is_local and host.machine and _short(host.machine) != _short(here):
            raise Skipped(
                "machine", f"This machine is {here}, and not {host.machine}.", None, "other_machine"
            )
        facts = self._observe()
        if not (facts.installation or self.route.engine) and self.route.find_container(host.home):
            facts = self._observe()
        if is_local and host.address and host.address not in (self.route.engine or facts).addresses:
            detail = f"This machine does not have the address {host.address}."
            fix = "If it is the right machine, bring that network up, or correct hermes.address."
            raise Skipped("machine", detail, fix, "other_machine")
        theirs = facts.record.fleet
        if theirs not in (None, host.fleet) and "other_fleet" not in host.profiles[DEFAULT_PROFILE].allow:
            detail = (
                f"This host belongs to the fleet {theirs}, and the inventory is {host.fleet or 'unnamed'}."
            )
            fix = (
                "Use that fleet's inventory, or declare `allow: [other_fleet]` for one apply to take it over."
            )
            raise Refused("fleet", detail, fix, "other_fleet")
        self.saw(facts)


def get_ready_to_observe() -> None:
    """While the first logins are under way, so that hosts can be at work while the planners are imported."""
    from hermes_ops.connection import ssh

    ssh.await_client()
    from hermes_ops.onhost import facts

    wire.prepare(facts.observe)


def _short(hostname: str) -> str:
    """A Mac's changes its domain with the network that it is on."""
    return hostname.lower().partition(".")[0]

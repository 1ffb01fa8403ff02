"""`rotate`: a new key, a restart, every caller's copy, and proof that only the new key works."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from hermes_ops.inventory.declared import Host, Link
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.result import HostResult, Results
from hermes_ops.model.secret import Secret
from hermes_ops.onhost.probe import refuses
from hermes_ops.operations import probe, wiring
from hermes_ops.operations.commit import commit, preview, settled_state
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.resources import peers, rotation
from hermes_ops.views import health


def rotate(fleet: Fleet, hosts: list[Host], dry_run: bool, cut_off: bool) -> Results:
    """`cut_off` goes ahead even where a caller cannot be given the new key."""
    return Results("rotate", _Rotation(fleet, dry_run, cut_off).results(hosts), dry_run)


class _Rotation:
    def __init__(self, fleet: Fleet, dry_run: bool, cut_off: bool) -> None:
        self._fleet, self._dry_run, self._cut_off = fleet, dry_run, cut_off
        self._as_callers: dict[str, Tally] = defaultdict(Tally)
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._wired: dict[str, list[Link]] = defaultdict(list)

    def results(self, hosts: list[Host]) -> dict[str, HostResult]:
        fleet, own = self._fleet, dict[str, HostResult]()
        fleet.look_ahead({link.caller.host for host in hosts for link in fleet.links_to(host)})
        for wave in self._waves(hosts):
            own |= fleet.each(wave, self._replace)
        # DMs come last: a caller that is waiting for an answer could not take its next key.
        fleet.gather(
            [] if self._dry_run else [fleet.inventory.hosts[name] for name in self._wired],
            lambda caller: self._as_callers[caller.host.name].attempt(
                partial(
                    wiring.prove,
                    fleet,
                    caller,
                    self._as_callers[caller.host.name],
                    self._wired[caller.host.name],
                )
            ),
        )
        names = (name for name in fleet.inventory.hosts if name in own or name in self._as_callers)
        return {name: self._in_all(name, own.get(name, HostResult("ok"))) for name in names}

    def _in_all(self, name: str, own: HostResult) -> HostResult:
        result = own.then(self._as_callers[name].result(None))
        # "Refused" promises that nothing changes, and as a caller it has been given a key.
        return (
            result._replace(status="failed") if own.status == "refused" and self._wired.get(name) else result
        )

    def _waves(self, hosts: list[Host]) -> Iterator[list[Host]]:
        """No host restarts together with one of its callers, which must be free to take the key at once."""
        while hosts:
            wave, busy = [], set[str]()
            for host in hosts:
                if host.name not in busy:
                    wave.append(host)
                    links = [*self._fleet.links_to(host), *self._fleet.links_from(host)]
                    busy.update(end.host for link in links for end in (link.caller, link.destination))
            yield wave
            done = {host.name for host in wave}
            hosts = [host for host in hosts if host.name not in done]

    def _replace(self, session: Session, tally: Tally) -> None:
        fleet, host = self._fleet, session.host
        fingerprints = rotation.keys(host, settled_state(session, tally, self._dry_run))
        if not fingerprints:
            tally.checks.append(Check("rotate", "skip", "It declares no open API server."))
            return
        names = {link.caller.host for link in fleet.links_to(host)}
        callers = fleet.gather((fleet.inventory.hosts[name] for name in names), Session.observed)
        for name in sorted(names - callers.keys()):
            self._warn_of(name, session, tally)
        planner = partial(rotation.plan, host, fingerprints)
        if self._dry_run:
            preview(fleet, session, tally, planner)
        else:
            old = {name: wiring.current_key(session, name) for name in fingerprints}
            if not commit(fleet, session, tally, planner).changes:
                raise Refused(
                    "rotate", "Someone else changed the key meanwhile.", "Run this again.", "unsettled"
                )
        fleet.gather((fleet.inventory.hosts[name] for name in callers), partial(self._hand_over, session))
        if not self._dry_run:
            tally.checks += [check for name, key in old.items() for check in self._proofs(session, name, key)]

    def _warn_of(self, caller: str, session: Session, tally: Tally) -> None:
        detail = f"{caller} cannot be reached, so it would be cut off until the next apply that reaches it."
        if not (self._cut_off or self._dry_run):
            raise Refused("caller", detail, "Try again when it is up, or pass --yes.", "caller_unreachable")
        session.say(detail)
        tally.checks.append(Check("caller", "warn", detail, "Apply when it is back.", "caller_unreachable"))

    def _hand_over(self, far: Session, caller: Session) -> None:
        name = caller.host.name
        with self._turns[name]:
            self._as_callers[name].attempt(partial(self._rewire, far, caller))

    def _rewire(self, far: Session, caller: Session) -> None:
        name, ready = caller.host.name, {}
        tally = self._as_callers[name]
        for link in (link for link in self._fleet.links_to(far.host) if link.caller.host == name):
            if any(link.name in peers.stored(caller.observed(), holder) for holder in peers.holders(link)):
                there = peers.destination(far.host, link.destination.profile, far.observed())
                ready[link] = peers.Destination(there.url, None) if self._dry_run else there
            else:  # opening a connection is for `apply`
                tally.checks.append(health.no_such_peer(link)._replace(status="warn"))
        self._wired[name].extend(wiring.wire(self._fleet, caller, tally, ready, self._dry_run))

    def _proofs(self, session: Session, profile: str, old: Secret) -> Iterator[Check]:
        declared = session.host.profiles[profile]
        yield from probe.own_checks(session, declared, probe.FREE)
        endpoint = health.own_endpoint(declared, session.observed())
        if not (endpoint and session.call(refuses, endpoint.url, old)):
            detail = "The old key was not seen to be refused."
            raise HostError(
                "old_key", detail, "Run `hermes-ops status`, then rotate again.", "not_refused", profile
            )
        yield Check("old_key", "pass", "the old key is refused", profile=profile)

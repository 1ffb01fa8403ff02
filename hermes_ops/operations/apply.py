"""`plan` and `apply`: observe, each host's own state, peer entries, then probe what changed."""

from concurrent.futures import Future
from functools import partial

from hermes_ops.inventory.declared import Host, Link, LookupFailed
from hermes_ops.inventory.load import lookups
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.result import HostResult, Results
from hermes_ops.operations import checkout, http_host, probe, serve, wiring
from hermes_ops.operations.commit import SECONDS_PER_GATEWAY, commit, preview
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.resources import api_server, listener, peers
from hermes_ops.resources import host as own_state
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.plan import Plan


def plan(fleet: Fleet, hosts: list[Host]) -> Results:
    return Results("plan", _Run(fleet, hosts, dry_run=True).results(), dry_run=True)


def apply(fleet: Fleet, hosts: list[Host]) -> Results:
    return Results("apply", _Run(fleet, hosts, dry_run=False).results())


def failed_lookups(host: Host) -> list[str]:
    """Runs the host's lookups, each once in a run."""
    failures = []
    for lookup in [*lookups(host), *serve.lookups(host)]:
        try:
            lookup.secret()
        except LookupFailed as failure:
            failures.append(str(failure))
    return failures


class _Run:
    def __init__(self, fleet: Fleet, hosts: list[Host], dry_run: bool) -> None:
        self._fleet, self._hosts, self._dry_run = fleet, hosts, dry_run
        self._enact = preview if dry_run else commit
        # Done when a host's own state is, with the profiles whose key or address changed.
        self._settled: dict[str, Future[set[str]]] = {host.name: Future() for host in hosts}

    def results(self) -> dict[str, HostResult]:
        links, selected = self._fleet.inventory.links, self._settled.keys()
        self._fleet.look_ahead(
            {link.destination.host for link in links if link.caller.host in selected} - selected
        )
        callers = {link.caller.host for link in links if link.destination.host in selected} - selected
        outside = [host for name, host in self._fleet.inventory.hosts.items() if name in callers]
        return self._fleet.each([*self._hosts, *outside], self._job)

    def _job(self, session: Session, tally: Tally) -> None:
        links = self._fleet.links_from(session.host)
        if session.host.name in self._settled:
            own = self._own_state(session, tally, links)
        else:
            # So that a limit never breaks a connection.
            own, links = None, [link for link in links if self._has_moved(link)]
            tally.bystander = not links
            if not links:
                return
            links = [link for link in links if session.observed().facts.profiles[link.caller.profile].exists]
        wired = wiring.wire(self._fleet, session, tally, self._ready(tally, links), self._dry_run)
        if not self._dry_run:
            if own:
                probe.changed_profiles(session, tally, own)
                tally.checks += serve.checks(session) if own.edits.serve else []
            wiring.prove(self._fleet, session, tally, wired)

    def _own_state(self, session: Session, tally: Tally, links: list[Link]) -> Plan:
        settled = self._settled[session.host.name]
        try:
            before = session.observed()
            self._require_lookups(session.host, tally)
            if before.facts.interrupted:
                before = self._settle(session, tally)
            done = self._enact(self._fleet, session, tally, partial(own_state.plan, session.host, links))
            settled.set_result(_moved(session.host, before))
        except Exception as error:
            settled.set_exception(error)
            raise
        return done

    def _require_lookups(self, host: Host, tally: Tally) -> None:
        fix = "Make that secret available on this machine."
        for failure in failed_lookups(host):
            if not self._dry_run:
                raise Refused("lookup", failure, fix, "lookup_failed")
            tally.checks.append(Check("lookup", "warn", f"Not compared: {failure}", fix, "lookup_failed"))

    def _settle(self, session: Session, tally: Tally) -> Observed:
        if self._dry_run:
            detail = "An apply is under way here, or was interrupted."
            tally.checks.append(
                Check("journal", "warn", detail, "The next apply settles it first.", "interrupted")
            )
            return session.observed()
        from hermes_ops.onhost.transaction import settle

        timeout = SECONDS_PER_GATEWAY * len(session.host.profiles)
        return session.saw(session.call(settle, session.query, checkout.operator(), timeout=timeout))

    def _has_moved(self, link: Link) -> bool:
        settled = self._settled.get(link.destination.host)
        return (
            settled is not None and not settled.exception() and link.destination.profile in settled.result()
        )

    def _ready(self, tally: Tally, links: list[Link]) -> dict[Link, peers.Destination]:
        """Waits for each link's destination. Those that are not ready are reported, and left out."""
        ready = {}
        for link in links:
            far = self._fleet.sessions[link.destination.host]
            settled = self._settled.get(far.host.name)
            try:
                if far.host.target.kind == "http":
                    ready[link] = http_host.destination(far, link.destination.profile)
                    continue
                failure = settled.exception() if settled else None
                if failure:
                    raise failure if isinstance(failure, HostError) else HostError("internal", "It failed.")
                if not (settled and self._dry_run):
                    wiring.require_serving(far, link.destination.profile)
                ready[link] = peers.destination(far.host, link.destination.profile, far.observed())
            except HostError as error:
                # A destination in the run has a result of its own to fail.
                fatal = (not settled or far.host.target.kind == "http") and error.status != "skipped"
                tally.checks.append(peers.left_alone(link, error.check, fatal))
        return ready


def _moved(host: Host, before: Observed) -> set[str]:
    moved = set()
    for name, profile in host.profiles.items():
        if profile.api_server and profile.api_server.enabled:
            old = listener.effective(before, name)
            same_key = old.key is not None and old.key.fingerprint == api_server.planned_key(profile, before)
            if not same_key or old.address != api_server.wanted_address(profile.api_server, before):
                moved.add(name)
    return moved

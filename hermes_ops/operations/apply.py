"""`plan` and `apply`: observe, each host's own state, peer entries, then probe what changed."""

from concurrent.futures import Future
from functools import cache, partial

from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Host, Link, LookupFailed, Rollout
from hermes_ops.inventory.load import failed_lookups
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.result import HostResult, Results
from hermes_ops.operations import callers, checkout, http_host, probe, rollout, wiring
from hermes_ops.operations.commit import commit, preview, settled_state
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.resources import api_server, install, listener, parts, peers
from hermes_ops.resources import host as own_state
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.plan import Plan


def plan(fleet: Fleet, hosts: list[Host], skipped: parts.Skipped = frozenset()) -> Results:
    return Results("plan", FleetApply(fleet, hosts, None, skipped).results(), dry_run=True)


def apply(
    fleet: Fleet, hosts: list[Host], given: Rollout | None = None, skipped: parts.Skipped = frozenset()
) -> Results:
    staging = rollout.settings(hosts, given or Rollout())
    return Results("apply", FleetApply(fleet, hosts, staging, skipped).results())


class FleetApply:
    def __init__(
        self, fleet: Fleet, hosts: list[Host], staging: Rollout | None, skipped: parts.Skipped = frozenset()
    ) -> None:
        """Without `staging`, it only plans."""
        self._fleet, self._hosts, self._dry_run = fleet, hosts, staging is None
        self._skipped = skipped
        self._turnstile = rollout.Turnstile([host.name for host in hosts], staging or Rollout())
        # Done when a host's own state is, with the profiles whose key or address changed.
        self._settled: dict[str, Future[set[str]]] = {host.name: Future() for host in hosts}
        fleet.look_ahead(
            {link.destination.host for host in hosts for link in fleet.links_from(host)}
            - self._settled.keys()
        )

    def results(self) -> dict[str, HostResult]:
        links, selected = self._fleet.inventory.links, self._settled.keys()
        calling = {link.caller.host for link in links if link.destination.host in selected} - selected
        outside = [host for name, host in self._fleet.inventory.hosts.items() if name in calling]
        return self._fleet.each([*self._hosts, *outside], self.job)

    def job(self, session: Session, tally: Tally) -> None:
        links = self._fleet.links_from(session.host)
        unproven = None
        if session.host.name in self._settled:
            with self._turnstile.visit(session.host.name, tally):
                unproven = self._own_state(session, tally, links)
        else:
            # So that a limit never breaks a connection.
            links = [link for link in links if self._has_moved(link)]
            tally.bystander = not links
            if not links:
                return
            links = [link for link in links if session.observed().facts.profiles[link.caller.profile].exists]
        links = [] if parts.closes(self._skipped) else links
        wired = wiring.wire(self._fleet, session, tally, self._ready(tally, links), self._dry_run)
        if not self._dry_run:
            if unproven:
                probe.what_changed(session, tally, unproven, parts.without(session.host, self._skipped))
            wiring.prove(self._fleet, session, tally, wired)

    def _own_state(self, session: Session, tally: Tally, links: list[Link]) -> Plan | None:
        """Returns what was done, if that is still to be probed."""
        host, settled = session.host, self._settled[session.host.name]
        try:
            session.observed()
            self._require_lookups(host, tally)
            before = settled_state(session, tally, self._dry_run)
            planner = cache(
                partial(own_state.plan, host, links, callers.addresses(self._fleet, session), self._skipped)
            )
            if method := install.method_to_install(host, before):
                self._install(session, tally, method)
            staged = self._turnstile.is_staged and planner(session.observed()).restarts
            if staged:
                self._turnstile.enter(host.name, session.say)
            else:
                self._turnstile.leave(host.name)
            done = (preview if self._dry_run else commit)(self._fleet, session, tally, planner)
            settled.set_result(_moved(parts.without(host, self._skipped), before, done))
            if staged:  # the next batch waits for this, so it cannot wait for peers in that batch
                probe.what_changed(session, tally, done, parts.without(host, self._skipped))
            return None if staged else done
        except Exception as error:
            if not settled.done():
                settled.set_exception(error)
            raise

    def _install(self, session: Session, tally: Tally, method: str) -> None:
        declared = session.host.install
        assert declared is not None
        if not self._dry_run:
            from hermes_ops.onhost.update import fresh

            arguments = (method, declared.pin, declared.source, checkout.operator())
            session.call(fresh.install, session.site, *arguments, timeout=2 * fresh.TIMEOUT)
            session.look_again()
        version = session.observed().facts.installation or declared.version or "latest"
        tally.changes.append(install.change(method, str(version)))

    def _require_lookups(self, host: Host, tally: Tally) -> None:
        for failure in failed_lookups(host):
            if not self._dry_run:
                raise Refused("lookup", failure, LookupFailed.fix, "lookup_failed")
            tally.checks.append(
                Check("lookup", "warn", f"Not compared: {failure}", LookupFailed.fix, "lookup_failed")
            )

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


def _moved(host: Host, before: Observed, done: Plan) -> set[str]:
    moved = set()
    rearranged = any(change.resource == "multiplex" for change in done.changes)
    for name, profile in host.profiles.items():
        if profile.api_server and profile.api_server.enabled:
            holder = host.profiles[api_server.key_holder(profile, before)]
            key = listener.effective(before, holder.name).key
            address = listener.effective(before, DEFAULT_PROFILE if profile.served else name).address
            same_key = key is not None and key.fingerprint == api_server.planned_key(holder, before)
            if rearranged or not same_key or address != api_server.wanted_address(profile.api_server, before):
                moved.add(name)
    return moved

"""Writing a caller's peer entries, and proving the new ones with a DM."""

from hermes_ops.hermes import api
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Link
from hermes_ops.model.errors import HostError
from hermes_ops.model.secret import Secret
from hermes_ops.operations import checkout, http_host, probe
from hermes_ops.operations.commit import commit, preview
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.resources import api_server, listener, peers
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.peers import Destination
from hermes_ops.resources.plan import Plan


def require_serving(far: Session, profile: str) -> None:
    observed, declared = far.observed(), far.host.profiles[profile]
    server = far.host.profiles[DEFAULT_PROFILE] if declared.served else declared
    process = observed.facts.profiles[server.name].gateway.process
    if process is None:
        raise HostError("gateway", "its gateway is not running.")
    if declared.served and profile not in process.served_profiles:
        raise HostError("gateway", "the multiplexed gateway does not serve it.")
    if shortfall := api_server.shortfall(server, observed):
        raise HostError("gateway", f"{shortfall}.")
    holder = far.host.profiles[api_server.key_holder(declared, observed)]
    key = listener.effective(observed, holder.name).key
    if not (key and key.fingerprint == api_server.planned_key(holder, observed)):
        raise HostError("key", "it does not have its key yet.")


def current_key(far: Session, profile: str) -> Secret:
    from hermes_ops.onhost.keys import api_key

    holder = api_server.key_holder(far.host.profiles[profile], far.observed())
    known = listener.effective(far.observed(), holder).key
    return (known and known.secret) or far.call(api_key, far.site, holder)


def wire(
    fleet: Fleet, session: Session, tally: Tally, ready: dict[Link, Destination], dry_run: bool
) -> list[Link]:
    """Returns the links whose entries are now as declared."""
    destinations, keys = dict(ready), dict[Link, Secret]()

    def planner(observed: Observed) -> Plan:
        for link, far in list(destinations.items()):
            if not dry_run and link not in keys and peers.lacks_key(link, observed, far):
                try:
                    keys[link] = _fetch_key(
                        fleet.sessions[link.destination.host], link.destination.profile, far
                    )
                except HostError as error:
                    del destinations[link]
                    tally.checks.append(peers.left_alone(link, error.check, fatal=True))
        return peers.plan(observed, destinations, keys)

    if destinations:
        (preview if dry_run else commit)(fleet, session, tally, planner)
    return list(destinations)


def prove(fleet: Fleet, session: Session, tally: Tally, links: list[Link]) -> None:
    """The host remembers a connection until a DM has crossed it, so a failed proof is made again."""
    unproven = session.observed().facts.record.unproven
    due = [link for link in links if (link.caller.profile, link.name) in unproven]
    checks = probe.connections(fleet, session, due, probe.Depth(bot_chat=True))
    tally.checks += checks
    proven = [
        (check.profile, check.target)
        for check in checks
        if check.name == "dm" and check.status == "pass" and check.target
    ]
    if proven:
        from hermes_ops.onhost.transaction import mark_proven

        session.call(mark_proven, session.site, checkout.operator(), proven)


def _fetch_key(far: Session, profile: str, expected: Destination) -> Secret:
    if far.host.target.kind == "http":
        return http_host.api_key(far.host, profile)
    key = current_key(far, profile)
    if fault := api.key_fault(key.reveal()):
        raise HostError("key", f"its key {fault}.")
    if far.observed().fingerprint(key.reveal()) != expected.key:
        raise HostError("key", "its key changed during this run.")
    return key

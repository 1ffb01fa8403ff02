"""`probe`: each profile from its own host, and each connection from its caller, up to a real turn."""

from collections.abc import Iterable
from typing import NamedTuple

from hermes_ops.hermes import api
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Bot, Host, Link, Profile
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError
from hermes_ops.model.result import Results
from hermes_ops.operations import http_host, identity, serve
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import TURN_SECONDS, Session
from hermes_ops.resources import gateway, parts
from hermes_ops.resources.plan import Plan
from hermes_ops.views import health

TURNS_UNASKED = 20


class Depth(NamedTuple):
    dm: bool = True
    bot_chat: bool = False
    identity: bool = False


FREE = Depth(dm=False)


def probe(fleet: Fleet, hosts: list[Host], depth: Depth, skipped: parts.Skipped = frozenset()) -> Results:
    def job(session: Session, tally: Tally) -> None:
        host = parts.without(session.host, skipped)
        links = [] if parts.closes(skipped) else fleet.links_from(host)
        if host.target.kind == "http":
            tally.checks += http_host.checks(session, depth.dm)
            return
        for profile in host.profiles.values():
            with fleet.inboxes[Bot(host.name, profile.name)]:
                tally.checks += own_checks(session, profile, depth)
        tally.checks += serve.checks(session) if host.serve else []
        tally.checks += connections(fleet, session, links, depth)
        tally.checks += health.other_callers(host, links, session.observed())

    fleet.look_ahead({link.destination.host for host in hosts for link in fleet.links_from(host)})
    results = fleet.each(hosts, job)
    tokens = sum(check.tokens for result in results.values() for check in result.checks)
    return Results("probe", results, details={"tokens": tokens})


def turns_needed(fleet: Fleet, hosts: list[Host], depth: Depth) -> int:
    """At most."""
    return sum(len(host.profiles) + len(fleet.links_from(host)) for host in hosts) * (
        depth.dm + depth.identity
    )


def what_changed(session: Session, tally: Tally, done: Plan, declared: Host | None = None) -> None:
    """A turn costs money, so only a new process or a new model gets one."""
    observed = session.observed()
    started = {step.profile for step in done.edits.gateways if step.action in ("start", "restart")}
    for name, profile in (declared or session.host).profiles.items():
        server = gateway.serving(observed, name)
        changed = {change.resource for change in done.changes if change.profile == name}
        running = observed.facts.profiles[server].gateway.process is not None
        if running and (server in started or name in done.new_model):
            tally.checks += own_checks(session, profile, Depth())
        elif running and changed & {"skill", "config"}:
            tally.checks += _read_back(session, profile)
        if profile.bot and changed & {"bot", "api_server"}:
            from hermes_ops.onhost.turns import create_bot_chat

            endpoint = health.own_endpoint(profile, observed) if running else None
            if endpoint or observed.can("peer_command"):
                tally.checks.append(
                    session.call(create_bot_chat, session.site, name, endpoint, timeout=TURN_SECONDS)
                )
    tally.checks += serve.checks(session) if done.edits.serve else []


def own_checks(session: Session, profile: Profile, depth: Depth) -> list[Check]:
    from hermes_ops.onhost import probe, turns

    observed, name = session.observed(), profile.name
    if not observed.facts.profiles[name].exists:
        return [
            Check(
                "profile", "fail", "The profile does not exist.", "Apply, which creates it.", "missing", name
            )
        ]
    session.say(f"probing the profile {name}")
    checks, subject = list(health.process_checks(profile, observed)), health.subject(profile, observed)
    if subject.endpoint or depth.dm:
        checks += session.call(
            turns.examine, session.site, subject, depth.dm, depth.bot_chat, timeout=TURN_SECONDS
        )
    if subject.endpoint and not any(check.blocks and check.name != "dm" for check in checks):
        checks += _read_back(session, profile)
        if other := _other_key_holder(session, profile):
            checks.append(session.call(probe.isolation, session.site, subject.endpoint, other))
        if depth.identity:
            checks.append(identity.check_of(session, subject.endpoint, session, name))
    elif depth.identity and not subject.endpoint:
        checks.append(Check("identity", "skip", "It needs an open API server.", profile=name))
    return checks


def connections(fleet: Fleet, session: Session, links: list[Link], depth: Depth) -> list[Check]:
    if not links:
        return []
    from hermes_ops.onhost import probe, turns

    observed = session.observed()
    endpoints = {link: health.peer_endpoint(link, observed, _model_id(fleet, link)) for link in links}
    stored = {link: endpoint for link, endpoint in endpoints.items() if endpoint}
    checks = [health.no_such_peer(link) for link in links if link not in stored]
    free = session.call(probe.free_checks, session.site, list(stored.values()), timeout=150 + 5 * len(stored))
    for (link, endpoint), seen in zip(stored.items(), free, strict=True):
        far, blocker = fleet.sessions[link.destination.host], next((c for c in seen if c.blocks), None)
        if blocker and depth.dm:
            seen.append(blocker.skipping("dm"))
        elif not blocker and depth != FREE:
            session.say(f"sending a DM to {link.destination}")
            with fleet.inboxes[link.destination]:
                if depth.dm:
                    seen.append(
                        session.call(turns.dm, session.site, endpoint, depth.bot_chat, timeout=TURN_SECONDS)
                    )
                if depth.identity:
                    seen.append(identity.check_of(session, endpoint, far, link.destination.profile))
        checks += _excused(seen) if far.host.sleeps else seen
    return checks


def _read_back(session: Session, profile: Profile) -> list[Check]:
    endpoint = health.own_endpoint(profile, session.observed())
    if endpoint is None:
        return []
    from hermes_ops.onhost.probe import read_back

    return [session.call(read_back, session.site, endpoint, *each) for each in health.expectations(profile)]


def _other_key_holder(session: Session, profile: Profile) -> str | None:
    observed = session.observed()
    if profile.served:
        return DEFAULT_PROFILE if observed.can("profile_keys") else None
    keyed = (
        name for name, other in session.host.profiles.items() if other.api_server and other.api_server.enabled
    )
    has_own = (name for name in keyed if api.KEY in observed.facts.profiles[name].env.fingerprints)
    return next((name for name in has_own if name != profile.name), None)


def _excused(checks: Iterable[Check]) -> list[Check]:
    return [
        c._replace(status="warn") if c.status == "fail" and c.reason in serve.SILENCE else c for c in checks
    ]


def _model_id(fleet: Fleet, link: Link) -> str | None:
    """The caller may reach a destination that the controller cannot, and then its name goes unchecked."""
    try:
        return health.model_id(link.destination.profile, fleet.sessions[link.destination.host].observed())
    except HostError:
        return None

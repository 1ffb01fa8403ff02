"""`probe`: each profile from its own host, and each connection from its caller, up to a real turn."""

from collections.abc import Iterable

from hermes_ops.inventory.declared import Host, Link, Profile
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError
from hermes_ops.model.probe import Endpoint
from hermes_ops.model.result import Results
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.resources import health
from hermes_ops.resources.plan import Plan

_TURN_SECONDS = 900
# How a connection to a machine that is asleep fails.
_SILENCE = ("no_route", "timeout")


def probe(fleet: Fleet, hosts: list[Host], bot_chat: bool = False) -> Results:
    def job(session: Session, tally: Tally) -> None:
        for profile in session.host.profiles.values():
            tally.checks += own_checks(session, profile, bot_chat=bot_chat)
        tally.checks += connections(fleet, session, fleet.links_from(session.host), bot_chat)

    fleet.look_ahead({link.destination.host for host in hosts for link in fleet.links_from(host)})
    return Results("probe", fleet.each(hosts, job))


def changed_profiles(session: Session, tally: Tally, done: Plan) -> None:
    """A turn costs money, so only a new process or a new model gets one."""
    started = {step.profile for step in done.edits.gateways if step.action in ("start", "restart")}
    for name, profile in session.host.profiles.items():
        if name in started | done.new_model and session.observed().facts.profiles[name].gateway.process:
            tally.checks += own_checks(session, profile)


def own_checks(session: Session, profile: Profile, bot_chat: bool = False) -> list[Check]:
    from hermes_ops.onhost import probe, turns

    observed, name = session.observed(), profile.name
    if not observed.facts.profiles[name].exists:
        return [
            Check(
                "profile", "fail", "The profile does not exist.", "Apply, which creates it.", "missing", name
            )
        ]
    session.say(f"probing {name}")
    checks = list(health.process_checks(profile, observed))
    endpoint = health.own_endpoint(profile, observed)
    free = session.call(probe.free_checks, session.site, [endpoint], timeout=150)[0] if endpoint else []
    last = "dm" if endpoint else "turn"
    if blocker := _blocker(free):
        final = blocker.skipping(last)
    elif not health.has_model(profile, observed):
        fix = f"Declare config.model, or run `hermes -p {name} setup` on the host."
        final = Check(last, "warn", "The profile has no model yet.", fix, "missing_config", name)
    elif endpoint:
        final = session.call(turns.dm, session.site, endpoint, bot_chat, timeout=_TURN_SECONDS)
    else:
        final = session.call(turns.turn, session.site, name, timeout=_TURN_SECONDS)
    return [*checks, *free, final]


def connections(fleet: Fleet, session: Session, links: list[Link], bot_chat: bool) -> list[Check]:
    if not links:
        return []
    from hermes_ops.onhost import probe

    observed = session.observed()
    endpoints = {link: health.peer_endpoint(link, observed, _model_id(fleet, link)) for link in links}
    stored = {link: endpoint for link, endpoint in endpoints.items() if endpoint}
    checks = [
        Check(
            "peer",
            "fail",
            "The caller has no such peer.",
            "Apply, which adds it.",
            "missing",
            link.caller.profile,
            link.name,
        )
        for link in links
        if link not in stored
    ]
    free = session.call(probe.free_checks, session.site, list(stored.values()), timeout=150 + 5 * len(stored))
    for (link, endpoint), seen in zip(stored.items(), free, strict=True):
        blocker = _blocker(seen)
        seen.append(blocker.skipping("dm") if blocker else _dm(fleet, session, link, endpoint, bot_chat))
        checks += _excused(seen) if fleet.inventory.hosts[link.destination.host].sleeps else seen
    return checks


def _dm(fleet: Fleet, session: Session, link: Link, endpoint: Endpoint, bot_chat: bool) -> Check:
    from hermes_ops.onhost import turns

    session.say(f"sending a DM to {link.destination}")
    with fleet.inboxes[link.destination]:
        return session.call(turns.dm, session.site, endpoint, bot_chat, timeout=_TURN_SECONDS)


def _blocker(checks: list[Check]) -> Check | None:
    return next((check for check in checks if check.status == "fail" and check.reason != "degraded"), None)


def _excused(checks: Iterable[Check]) -> list[Check]:
    return [c._replace(status="warn") if c.status == "fail" and c.reason in _SILENCE else c for c in checks]


def _model_id(fleet: Fleet, link: Link) -> str | None:
    """The caller may reach a destination that the controller cannot, and then its name goes unchecked."""
    try:
        return health.model_id(link.destination.profile, fleet.sessions[link.destination.host].observed())
    except HostError:
        return None

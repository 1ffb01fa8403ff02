"""Carrying out an update over a shell."""

import time
from functools import partial

from hermes_ops.hermes import layout, multiplex
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Host, Profile
from hermes_ops.model.change import Change
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.transaction import Edits
from hermes_ops.model.update import Baseline, Member, Order, Outcome, Report
from hermes_ops.onhost import compose
from hermes_ops.onhost.update import attempt, gate
from hermes_ops.operations import checkout, container
from hermes_ops.operations.commit import commit
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import TURN_SECONDS, Session
from hermes_ops.operations.update import witnesses
from hermes_ops.operations.update.assess import Need
from hermes_ops.resources import gateway
from hermes_ops.resources.documents import open_document
from hermes_ops.resources.observed import ABSENT, Observed, dig
from hermes_ops.resources.plan import Plan
from hermes_ops.views import health


def require_one_pin(tree: list[Session]) -> None:
    if len({session.host.install.pin if session.host.install else None for session in tree}) > 1:
        names = " and ".join(session.host.name for session in tree)
        detail = f"{names} run one code tree, and pin it differently."
        raise Refused("update", detail, "Give them one install.version.", "pins_differ")


def out(fleet: Fleet, tree: list[Session], need: Need) -> list[Report]:
    leader, notes = tree[0], Tally()
    installed = leader.observed().facts.installation
    if need.target and installed and installed.method != "pip":
        for session in tree:
            commit(fleet, session, notes, partial(_kept_apart, session.host))
    reports = [_in_container(fleet, leader, need)] if leader.route.engine else _on_machine(fleet, tree, need)
    said = [Check("multiplex", "pass", str(change.note), profile=change.profile) for change in notes.changes]
    return [report._replace(checks=[*said, *report.checks]) for report in reports]


def _on_machine(fleet: Fleet, tree: list[Session], need: Need) -> list[Report]:
    leader, members = tree[0], [_member(session) for session in tree]
    drain = leader.host.rollout.drain_timeout
    order = Order(members, need.target, need.pinned, checkout.operator(), drain)
    turns = sum(len(member.subjects) for member in members)
    patience = 3 * attempt.TIMEOUT + 2 * drain * len(tree) + 3 * TURN_SECONDS * turns
    try:
        reports = leader.call(attempt.perform, order, timeout=patience)
    except HostError as error:
        if error.check.reason not in ("connection_lost", "timeout", "program_ended"):
            raise
        fix = "Run update again. It picks up the result, or takes back an update that was cut short."
        raise type(error).of(error.check._replace(fix=fix)) from None
    if reports[0].outcome == "updated":
        leader.look_again()
        seen = witnesses.compare(need.callers, witnesses.look(fleet, leader.host))
        if gate.has_failed(seen) and need.target:
            reports = leader.call(attempt.go_back, seen, timeout=patience)
        else:
            reports[0] = _with(reports[0], seen)
    for session, report in zip(tree, reports, strict=True):
        session.call(attempt.acknowledge, session.site, report.outcome, timeout=300)
    return reports


def _with(report: Report, checks: list[Check]) -> Report:
    outcome: Outcome = report.outcome
    if any(check.status == "fail" for check in checks):
        outcome = "failed" if gate.has_failed(checks) else "inconclusive"
    return report._replace(outcome=outcome, checks=[*report.checks, *checks])


def _in_container(fleet: Fleet, session: Session, need: Need) -> Report:
    """Only the engine can replace a container, so here the controller takes each step."""
    began, outside, before = time.monotonic(), session.route.call_outside, session.route.container
    assert before is not None

    def report(outcome: Outcome, checks: list[Check]) -> Report:
        now = str(session.observed().facts.installation)
        return Report(outcome, need.before, now, round(time.monotonic() - began, 1), checks)

    session.say(f"pulling {before.image_name}")
    if outside(compose.pull, before, timeout=compose.TIMEOUT) == before.image:
        return report("current", [])
    member, drain = _member(session), session.host.rollout.drain_timeout
    patience = drain + TURN_SECONDS * (1 + len(member.subjects))
    baseline = session.call(attempt.hold, member, checkout.operator(), drain, timeout=patience)
    running = container.running(session)

    def judged(baseline: Baseline) -> list[Check]:
        container.come_back(session, running)
        return session.call(gate.judge, member, baseline, timeout=patience)

    session.say("recreating the container")
    try:
        outside(compose.recreate, before, timeout=compose.TIMEOUT)
        checks = [*judged(baseline), *witnesses.compare(need.callers, witnesses.look(fleet, session.host))]
    except HostError as error:
        checks = [error.check]
    if not gate.has_failed(checks):
        return _with(report("updated", []), checks)
    blamed = [check for check in checks if check.status == "fail"]
    if _converted_since(session, member, baseline):
        return report("failed", [*blamed, gate.WOULD_LOSE])
    session.say("going back")
    outside(compose.go_back, before, timeout=compose.TIMEOUT)
    again = judged(baseline)
    return report("failed" if any(c.status == "fail" for c in again) else "rolled back", blamed + again)


def _converted_since(session: Session, member: Member, baseline: Baseline) -> bool:
    """A container that exits as it starts cannot be entered, and has run nothing."""
    try:
        session.route.look_again()
        return session.call(gate.converted_since, member, baseline)
    except HostError:
        return False


def _member(session: Session) -> Member:
    """Each profile that a gateway of ours runs. With no gateway, the default profile still has to work."""
    observed, subjects = session.observed(), []
    profiles = observed.facts.profiles
    for name in profiles:
        supervision, process, _ = profiles[gateway.serving(observed, name)].gateway
        idle = name == DEFAULT_PROFILE and not any(found.gateway.process for found in profiles.values())
        subject = health.subject(session.host.profiles.get(name, Profile(name)), observed)
        if process and supervision.kind != "external":
            subjects.append(subject)
        elif idle or process:
            subjects.append(subject._replace(endpoint=None))
    return Member(session.query, [subject for subject in subjects if subject.endpoint or subject.has_model])


def _kept_apart(host: Host, observed: Observed) -> Plan:
    """Newer updaters merge a home's gateways, which moves their ports and has no undo."""
    plan, profiles = Plan(Edits.none(), []), observed.facts.profiles
    named = [name for name, found in profiles.items() if name != DEFAULT_PROFILE and found.gateway.process]
    if host.profiles[DEFAULT_PROFILE].gateway.multiplex or not named:
        return plan
    wanted = [
        (DEFAULT_PROFILE, multiplex.AUTO_MIGRATION, False),
        *((n, multiplex.STANDALONE, True) for n in named),
    ]
    for name, path, value in wanted:
        if dig(observed.yaml(name), path) in (ABSENT, not value):
            document = open_document(observed, name, layout.CONFIG)
            document.put(path, value)
            document.save(plan.edits)
            note = f"set {'.'.join(path)}: {str(value).lower()}, which keeps the gateways apart"
            plan.changes.append(Change(name, "config", ".".join(path), "update", note=note))
    return plan

"""Carrying out a plan on its host, and planning again if the host has moved on."""

from collections.abc import Callable

from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.facts import Supervision
from hermes_ops.model.record import Stamp
from hermes_ops.model.transaction import Transaction
from hermes_ops.operations import checkout
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.plan import Plan

Planner = Callable[[Observed], Plan]

_ATTEMPTS = 3
# For one gateway to stop and start, and to do so again if it has to be put back.
SECONDS_PER_GATEWAY = 600


def settled_state(session: Session, tally: Tally, dry_run: bool) -> Observed:
    """The host, once whatever a crash left half done is taken back."""
    facts = session.observed().facts
    if not (facts.interrupted or facts.restoring):
        return session.observed()
    if dry_run:
        detail = "An apply or a restore is under way here, or was interrupted."
        tally.checks.append(
            Check("journal", "warn", detail, "The next apply settles it first.", "interrupted")
        )
        return session.observed()
    from hermes_ops.onhost import restore, transaction

    timeout = SECONDS_PER_GATEWAY * len(facts.profiles)
    if facts.restoring:
        session.call(restore.settle, session.site, checkout.operator(), timeout=timeout)
    return session.saw(session.call(transaction.settle, session.query, checkout.operator(), timeout=timeout))


def preview(fleet: Fleet, session: Session, tally: Tally, planner: Planner) -> Plan:
    """What `commit` would do."""
    plan = planner(session.observed())
    tally.changes += plan.changes
    tally.checks += plan.checks
    _refuse_if_unsafe(fleet, session, tally, plan)
    return plan


def commit(fleet: Fleet, session: Session, tally: Tally, planner: Planner) -> Plan:
    """Returns the plan that was carried out."""
    for _ in range(_ATTEMPTS):
        observed = session.observed()
        plan = planner(observed)
        _refuse_if_unsafe(fleet, session, tally, plan)
        if plan.is_empty and observed.facts.record.fleet == session.host.fleet:
            tally.checks += plan.checks
            return plan
        from hermes_ops.onhost import transaction

        request = _request(fleet, session, plan)
        services = len(plan.edits.gateways) + bool(plan.edits.serve)
        timeout = 60 + (request.drain_timeout + SECONDS_PER_GATEWAY) * services
        if any(step.supervision == Supervision("docker") for step in plan.edits.gateways):
            from hermes_ops.operations import container

            outcome = container.commit(session, request, timeout)
        else:
            outcome = session.call(transaction.commit, request, timeout=timeout)
        observed = session.saw(outcome.facts)
        if outcome.done:
            tally.changes += plan.changes
            if plan.undoes:  # planned again, it would find every value changed since
                tally.checks += [*outcome.warnings, *plan.checks]
                return plan
            left = planner(observed)
            tally.checks += [
                *outcome.warnings,
                *(c for c in plan.checks if c.name not in ("gateway", "env", "routines")),
                *left.checks,
            ]
            _require_nothing_left(left)
            return plan
    detail = f"The host changed under each of {_ATTEMPTS} plans. Nothing was written."
    raise Refused("plan", detail, "Find what keeps editing its files or restarting its gateway.", "unsettled")


def _request(fleet: Fleet, session: Session, plan: Plan) -> Transaction:
    facts = session.observed().facts
    return Transaction(
        query=session.query,
        expected={name: facts.profiles[name].stamp for name in plan.profiles & facts.profiles.keys()},
        record_stamp=facts.record_stamp,
        edits=plan.edits,
        fleet=session.host.fleet,
        stamp=checkout.stamp(fleet.inventory.folder),
        stale=_missed_apply(fleet, session) is not None,
        summary=[f"{c.action} {c.profile} {c.resource} {c.name}" for c in plan.changes],
        reversals=plan.reversals,
        undoes=plan.undoes,
        drain_timeout=session.host.rollout.drain_timeout,
    )


def _refuse_if_unsafe(fleet: Fleet, session: Session, tally: Tally, plan: Plan) -> None:
    refusals = list(plan.refusals)
    if plan.removes and (last := _missed_apply(fleet, session)):
        detail = f"This removes settings, and the checkout lacks {last.commit}, applied by {last.by}."
        fix = "Pull that commit, or declare `allow: [stale_checkout]` for one apply."
        refusals.append(Check("checkout", "fail", detail, fix, "stale_checkout"))
    if refusals:
        tally.checks += refusals
        raise Refused.of(refusals[0])


def _missed_apply(fleet: Fleet, session: Session) -> Stamp | None:
    """The last apply, if it came from a commit that this checkout lacks."""
    last = session.observed().facts.record.last
    if not (last and last.commit) or "stale_checkout" in session.host.profiles[DEFAULT_PROFILE].allow:
        return None
    return None if checkout.contains(fleet.inventory.folder, last.commit) else last


def _require_nothing_left(left: Plan) -> None:
    if left.changes:
        change = left.changes[0]
        detail = f"{change.resource} {change.name} still differs after it was applied"
        detail += f": {change.note}." if change.note else "."
        raise HostError(
            "plan",
            detail,
            "Something on the host changes it back. Run plan to see.",
            "drifted",
            change.profile,
        )

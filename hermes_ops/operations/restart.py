"""`restart`: each running gateway, drained first and proved afterwards."""

from functools import partial

from hermes_ops.inventory.declared import Host, Profile, Rollout
from hermes_ops.model.result import Results
from hermes_ops.model.transaction import Edits
from hermes_ops.operations import probe, rollout
from hermes_ops.operations.commit import commit, preview, settled_state
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.resources.host import add_gateway_step
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.plan import Plan


def restart(
    fleet: Fleet, hosts: list[Host], dry_run: bool, profile: str | None = None, given: Rollout | None = None
) -> Results:
    staging = Rollout() if dry_run else rollout.settings(hosts, given or Rollout())
    turnstile = rollout.Turnstile([host.name for host in hosts], staging)

    def job(session: Session, tally: Tally) -> None:
        with turnstile.visit(session.host.name, tally):
            running = _processes(settled_state(session, tally, dry_run))
            chosen = {name: process for name, process in running.items() if profile in (None, name)}
            if chosen:
                turnstile.enter(session.host.name, session.say)
                done = (preview if dry_run else commit)(fleet, session, tally, partial(_plan, chosen))
                if not dry_run:
                    probe.what_changed(session, tally, done)

    return Results("restart", fleet.each(hosts, job), dry_run)


def _processes(observed: Observed) -> dict[str, str]:
    found = {name: profile.gateway.process for name, profile in observed.facts.profiles.items()}
    return {name: process.identity for name, process in found.items() if process}


def _plan(old: dict[str, str], observed: Observed) -> Plan:
    plan = Plan(Edits.none(), [])
    for name, _ in sorted(old.items() & _processes(observed).items()):
        add_gateway_step(plan, Profile(name), observed, ["asked for"])
    return plan

"""What a host's callers see of it, before an update and after."""

from functools import partial

from hermes_ops.inventory.declared import Host
from hermes_ops.model.check import INCONCLUSIVE, Check
from hermes_ops.operations import probe, serve
from hermes_ops.operations.fleet import Fleet
from hermes_ops.operations.session import Session


def look(fleet: Fleet, host: Host) -> list[Check]:
    """Desktop's way in, and a check for each connection whose caller answers, named after the caller."""
    callers = {link.caller.host for link in fleet.links_to(host)}
    seen = fleet.gather(
        (fleet.inventory.hosts[name] for name in sorted(callers)), partial(_from, fleet, host)
    )
    own = fleet.sessions[host.name]
    found = None if host.target.kind == "http" else own.observed().facts.serve
    desktop = serve.checks(own) if found and found.supervision.kind != "external" else []
    return [*desktop, *(check for checks in seen.values() for check in checks)]


def _from(fleet: Fleet, host: Host, caller: Session) -> list[Check]:
    found = []
    for link in fleet.links_to(host):
        if link.caller.host == caller.host.name:
            checks = probe.connections(fleet, caller, [link], probe.FREE)
            fault = next((c for c in checks if c.blocks or c.reason in serve.SILENCE), None)
            sound = Check("", "pass", "it takes the caller's key")
            found.append(
                (fault or sound)._replace(
                    name=f"from {link.caller}", profile=link.destination.profile, target=None
                )
            )
    return found


def compare(before: list[Check], after: list[Check]) -> list[Check]:
    now = {(check.name, check.profile): check for check in after}
    verdicts = []
    for earlier in (check for check in before if check.status == "pass"):
        check = now.get((earlier.name, earlier.profile))
        if check is None or check.reason in serve.SILENCE:
            detail = "Inconclusive, so nothing was undone: the caller has gone quiet, or cannot get through."
            check = earlier._replace(
                status="fail", detail=detail, fix="Probe when it is up.", reason=INCONCLUSIVE
            )
        verdicts.append(check)
    return verdicts

"""`status`: is everything as declared? It costs no model turn."""

from contextlib import suppress

from hermes_ops.inventory.declared import Host
from hermes_ops.model.errors import Refused
from hermes_ops.model.result import Results
from hermes_ops.operations import apply, http_host, serve
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.views import state


def status(fleet: Fleet, hosts: list[Host]) -> Results:
    planning = apply.FleetApply(fleet, hosts, None)

    def job(session: Session, tally: Tally) -> None:
        host, planned = session.host, Tally()
        if host.target.kind == "http":
            tally.checks += http_host.checks(session)
            return
        try:
            planning.job(session, planned)
        except Refused as refusal:
            planned.checks.append(refusal.check)
        observed = session.observed()
        tally.details["state"] = found = state.of(host, observed, _restarts(session), len(planned.changes))
        tally.checks += planned.checks
        with suppress(Refused):  # a file that does not parse, which the plan has named
            tally.checks += state.checks(host, observed, found)
        tally.checks += serve.checks(session)

    return Results("status", fleet.each(hosts, job))


def _restarts(session: Session) -> state.Restarts:
    services = {
        name: (supervision, process.started if process else 0.0)
        for name, found in session.observed().facts.profiles.items()
        for supervision, process, _ in [found.gateway]
        if supervision.installed and supervision.kind in ("systemd", "launchd")
    }
    if not services:
        return {}
    from hermes_ops.onhost.vitals import restarts

    return session.call(restarts, session.site, services)

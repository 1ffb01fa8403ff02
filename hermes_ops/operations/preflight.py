"""`preflight`: may the API server be opened here? It only reads."""

from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Host
from hermes_ops.model.check import Check
from hermes_ops.model.result import Results
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session, default_api_server
from hermes_ops.resources import preflight as checks


def preflight(fleet: Fleet, hosts: list[Host]) -> Results:
    return Results("preflight", fleet.each(hosts, _job))


def _job(session: Session, tally: Tally) -> None:
    host, observed = session.host, session.observed()
    declared = {name: profile.api_server for name, profile in host.profiles.items() if profile.api_server}
    # With none declared, the question is whether the default profile's could be.
    for name, server in (declared or {DEFAULT_PROFILE: default_api_server(host)}).items():
        if server.enabled:
            tally.checks += checks.run(checks.Subject(host, host.profiles[name], server, observed))
        else:
            tally.checks.append(Check("bind", "skip", "declared closed", profile=name))

"""`preflight`: may the API server be opened here? It only reads."""

from msgspec.structs import replace

from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Host
from hermes_ops.model.check import Check
from hermes_ops.model.result import Results
from hermes_ops.operations import callers
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.resources import multiplex
from hermes_ops.resources import preflight as checks


def preflight(fleet: Fleet, hosts: list[Host], doctor: bool = False) -> Results:
    any_declared = any(profile.api_server for host in hosts for profile in host.profiles.values())

    def job(session: Session, tally: Tally) -> None:
        host, observed = session.host, session.observed()
        declared = [profile for profile in host.profiles.values() if profile.api_server]
        if not declared and any_declared:
            tally.checks.append(Check("bind", "skip", "no API server is declared"))
        elif not declared:
            # The question is then whether the default profile's could be opened.
            declared = [replace(host.profiles[DEFAULT_PROFILE], api_server=host.api_servers[0])]
            observed = session.look_again(firewall=True)
        known = callers.addresses(fleet, session)
        for profile in declared:
            server = profile.api_server
            if not (server and server.enabled):
                tally.checks.append(Check("bind", "skip", "declared closed", profile=profile.name))
                continue
            tally.checks += checks.run(checks.Proposal(host, profile, server, observed, known))
            tally.checks += multiplex.refusals(profile, observed)
            tally.checks += [] if profile.served else callers.routes(fleet, session, profile)
        for name in host.profiles if doctor else ():
            if observed.facts.profiles[name].exists:
                tally.checks += _doctor(session, name)

    return Results("preflight", fleet.each(hosts, job))


def _doctor(session: Session, profile: str) -> list[Check]:
    from hermes_ops.onhost.commands import doctor

    session.say(f"running hermes doctor for {profile}")
    return session.call(doctor, session.site, profile, timeout=330)

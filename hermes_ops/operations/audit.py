"""`audit`: unsafe settings across the fleet, declared or not."""

from contextlib import suppress

from hermes_ops.inventory.declared import Bot, Host
from hermes_ops.model.errors import Refused
from hermes_ops.model.result import Results
from hermes_ops.onhost.custody import Custody, survey
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.views import audit as rules
from hermes_ops.views.sharing import Sharing


def audit(fleet: Fleet, hosts: list[Host]) -> Results:
    surveys, sharing = fleet.gather(hosts, _survey), Sharing(fleet.inventory.links)
    for name in (host.name for host in hosts if host.name in surveys):
        for profile, custody in surveys[name].items():
            with suppress(Refused):  # a file that does not parse, which its host's job reports
                sharing.add(Bot(name, profile), fleet.sessions[name].observed(), custody)
    reach = sharing.reach()

    def job(session: Session, tally: Tally) -> None:
        host = session.host
        for profile, custody in (surveys.get(host.name) or _survey(session)).items():
            try:
                for finding in rules.findings(host, profile, session.observed(), custody):
                    tally.checks.append(rules.as_check(profile, finding))
                tally.checks += (
                    rules.as_check(profile, f) for f in sharing.findings(Bot(host.name, profile))
                )
            except Refused as refusal:
                tally.checks.append(refusal.check._replace(severity="high"))
        tally.details["reach"] = reach.get(host.name, {"direct": [], "indirect": []})

    return Results("audit", fleet.each(hosts, job))


def _survey(session: Session) -> dict[str, Custody]:
    known = session.observed().facts.profiles
    found = session.call(survey, session.site, session.query.salt)
    return {name: custody for name, custody in found.items() if name in known}

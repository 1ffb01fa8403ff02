"""`roster`: every bot in the fleet."""

from hermes_ops.inventory.declared import Host
from hermes_ops.model.result import Results
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.views import roster as bots


def roster(fleet: Fleet, hosts: list[Host]) -> Results:
    def job(session: Session, tally: Tally) -> None:
        tally.details["bots"] = bots.members(session.host.name, session.observed())

    results = fleet.each(hosts, job)
    answered = {name: result.details["bots"] for name, result in results.items() if result.details}
    everyone = bots.told_apart([member for members in answered.values() for member in members])
    groups = list(bots.groups({name: fleet.sessions[name].observed() for name in answered}, everyone))
    bare = {name: result._replace(details={}) for name, result in results.items()}
    return Results("roster", bare, details={"bots": everyone, "groups": groups})

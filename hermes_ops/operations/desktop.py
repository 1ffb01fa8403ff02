"""`desktop`: what to enter in Desktop's settings to reach each host."""

from hermes_ops.inventory.declared import Host
from hermes_ops.model.result import Results
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.resources import desktop


def desktop_entries(fleet: Fleet, hosts: list[Host]) -> Results:
    def job(session: Session, tally: Tally) -> None:
        host = session.host
        # Only the host can tell where its serve listens.
        asks = host.serve and host.serve.enabled and host.target.kind != "http"
        entry = desktop.entry(host, session.observed().facts.serve if asks else None)
        tally.details["desktop"] = {"kind": entry.kind, **entry.fields}

    return Results("desktop", fleet.each(hosts, job))

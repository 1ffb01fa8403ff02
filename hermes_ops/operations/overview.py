"""`report`: everything that can be read of a fleet, in one result."""

from hermes_ops.inventory.declared import Host
from hermes_ops.model.result import Results
from hermes_ops.operations import audit, probe, routines, status
from hermes_ops.operations.fleet import Fleet


def overview(fleet: Fleet, hosts: list[Host], depth: probe.Depth) -> Results:
    merged = dict(status.status(fleet, hosts).hosts)
    shells = [host for host in hosts if "state" in merged[host.name].details]
    probed = probe.probe(fleet, hosts if depth.dm else shells, depth)
    for results in (probed, routines.listing(fleet, shells), audit.audit(fleet, shells)):
        merged |= {name: merged[name].then(result) for name, result in results.hosts.items()}
    once = {
        name: result._replace(checks=tuple(dict.fromkeys(result.checks))) for name, result in merged.items()
    }
    return Results("report", once, details=probed.details)

"""The fleet on one HTML page, which loads nothing and runs nothing."""

import time
from collections import Counter, defaultdict

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from hermes_ops.inventory.declared import Bot, Inventory
from hermes_ops.model.check import Check
from hermes_ops.model.result import Results
from hermes_ops.report import connections, topology
from hermes_ops.report.style import inert
from hermes_ops.shipped import TEMPLATES

_RANK = {"high": 0, "fail": 0, "medium": 1, "warn": 1, "low": 2}


def render(results: Results, inventory: Inventory) -> str:
    verdicts = connections.verdicts(results)
    unknown = Check("probe", "skip", "its caller was not reached")
    cells = {
        (str(link.caller), str(link.destination)): (
            link,
            verdicts.get((str(link.caller), link.name), unknown),
        )
        for link in inventory.links
        if link.caller.host in results.hosts
    }
    hosts: dict[str, tuple[str, list[str]]] = {
        name: (
            result.status,
            result.details["state"].profiles if "state" in result.details else [result.status],
        )
        for name, result in results.hosts.items()
    }
    edges: list[tuple[str, str, str, str]] = [
        (
            link.caller.host,
            link.destination.host,
            check.status,
            f"{caller} → {far}: {check.name}: {check.detail}",
        )
        for (caller, far), (link, check) in cells.items()
    ]
    order = {name: at for at, name in enumerate(inventory.hosts)}
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    return environment.get_template("report.html.j2").render(
        fleet=next(iter(inventory.hosts.values())).fleet,
        at=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()),
        results=results,
        drawing=topology.draw(hosts, edges),
        cells={pair: check for pair, (_, check) in cells.items()},
        callers=list(dict.fromkeys(caller for caller, _ in cells)),
        destinations=sorted({far for _, far in cells}, key=lambda far: (order[far.partition("/")[0]], far)),
        tally=Counter(check.status for _, check in cells.values()),
        versions=Counter(r.details["state"].version for r in results.hosts.values() if "state" in r.details),
        findings=_findings(results),
        routines=[
            (Bot(name, job.profile), job)
            for name, r in results.hosts.items()
            for job in r.details.get("routines", ())
        ],
    )


def _findings(results: Results) -> list[tuple[Check, list[str]]]:
    """The worst first, and each once however many bots have it."""
    where: dict[Check, list[str]] = defaultdict(list)
    for name, result in results.hosts.items():
        for check in result.checks:
            if check.status in ("warn", "fail"):
                where[check._replace(profile="", tokens=0)].append(str(Bot(name, check.profile)))
    return sorted(where.items(), key=lambda row: _RANK[row[0].severity or row[0].status])

"""`import`: live hosts, written up as an inventory that `plan` has nothing to say to."""

import tempfile
from pathlib import Path

from hermes_ops.inventory.declared import Host
from hermes_ops.inventory.load import load
from hermes_ops.inventory.mistakes import InventoryError
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError
from hermes_ops.model.result import HostResult, Results
from hermes_ops.operations import apply
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.importing import document, graph, profiles
from hermes_ops.operations.importing.document import Entry

_ROUNDS = 6


def import_hosts(fleet: Fleet, hosts: list[Host], output: Path | None) -> tuple[Results, dict[Path, str]]:
    """Returns the files to write. Without `output`, everything is in one."""
    entries: dict[str, Entry] = {host.name: Entry(profiles.connection(host)) for host in hosts}
    found = fleet.gather_all([host for host in hosts if host.target.kind != "http"], profiles.read)
    readings = {name: reading for name, reading in found.items() if not isinstance(reading, HostError)}
    for name, reading in readings.items():
        entries[name].variables.setdefault("hermes", {}).update(reading.declared)
        entries[name].notes += reading.notes
    graph.connect(readings, entries)
    failures = {name: error for name, error in found.items() if isinstance(error, HostError)}
    for name, error in failures.items():
        entries[name].notes.append(f"Not read: {error.check.detail}")
    problems = _settle(fleet, entries, set(readings))
    results = {}
    for host in hosts:
        notes = entries[host.name].notes if host.name in entries else ["It could not be declared at all."]
        tally = Tally(
            checks=[
                Check("import", "warn", note, None, "left_out") for note in notes if host.name not in failures
            ]
        )
        results[host.name] = tally.result(failures.get(host.name)).then(
            problems.get(host.name, HostResult("ok"))
        )
    return Results("import", results), document.files(entries, output)


def _settle(fleet: Fleet, entries: dict[str, Entry], readable: set[str]) -> dict[str, HostResult]:
    """Takes out whatever a real plan would change or refuse. Returns the hosts for which that did not do."""
    left: dict[str, HostResult] = {}
    for _ in range(_ROUNDS):
        if not entries:
            break
        text = document.plain(entries)
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "inventory.yml")).write_text(text)
            try:
                inventory = load(path)
            except InventoryError as error:
                document.drop_lines(
                    entries, text, {mistake.line: mistake.message for mistake in error.mistakes}
                )
                continue
            with Fleet(inventory, len(entries), fleet.progress) as again:
                planned = apply.plan(
                    again, [host for host in inventory.hosts.values() if host.name in readable]
                )
        left = {name: r for name, r in planned.hosts.items() if r.changes or not r.ok}
        if not [name for name, result in left.items() if document.drop_causes(entries[name], result)]:
            break
    detail = "`plan` will not be empty for this host."
    return {
        name: HostResult(
            "failed",
            checks=(
                *result.checks,
                Check(
                    "import",
                    "fail",
                    detail,
                    "Run it to see. A managed host loses what a new inventory leaves out.",
                    "differs",
                ),
            ),
        )
        for name, result in left.items()
    }

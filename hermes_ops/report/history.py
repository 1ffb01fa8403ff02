"""Past applies, newest first, under each host."""

import click

from hermes_ops.model.history import PastApply
from hermes_ops.model.result import Results
from hermes_ops.report import terminal
from hermes_ops.report.style import paint


def show(results: Results) -> None:
    lines = list(terminal.findings(results))
    for name, result in results.hosts.items():
        if "history" in result.details:
            entries = [line for entry in reversed(result.details["history"]) for line in _entry(entry)]
            lines += [paint(name, bold=True), *(entries or ["  no applies yet"]), ""]
    click.echo("\n".join(lines).rstrip())


def _entry(entry: PastApply) -> list[str]:
    commit = f"  commit {entry.commit[:12]}" if entry.commit else ""
    undoes = f"  rollback of {entry.undoes}" if entry.undoes else ""
    heading = f"  {paint(entry.run, fg='yellow')}  {paint(f'{entry.at}  {entry.by}{commit}{undoes}')}"
    return [heading, *(paint(f"      {_without_echo(change)}") for change in entry.changes)]


def _without_echo(change: str) -> str:
    """A gateway's name is `gateway`."""
    *start, last = change.split(" ", 3)
    return " ".join(start) if start[-1:] == [last] else change

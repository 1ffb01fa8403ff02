"""What bots answered."""

import click

from hermes_ops.model.result import Results
from hermes_ops.report import document, terminal
from hermes_ops.report.output import plain
from hermes_ops.report.style import paint


def show(results: Results, single: bool, as_json: bool) -> None:
    """One bot's answer has the form of `hermes peer dm`'s."""
    terminal.show_problems(results)
    if as_json:
        document.show_json(next(iter(results.hosts.values())).details if single else document.of(results))
        return
    for name, result in results.hosts.items():
        if (reply := result.details["reply"]) is not None:
            lines = [plain(line) for line in reply.splitlines()] or ["(no reply)"]
            click.echo("\n".join(lines) if single else "\n  ".join([paint(name, bold=True), *lines]) + "\n")

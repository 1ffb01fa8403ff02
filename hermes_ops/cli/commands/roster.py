from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("roster", epilog="Example: hermes-ops roster --json")
@options.fleet_command
def command(run: "Run") -> int:
    """List the fleet's bots, and Desktop's groups."""
    from hermes_ops.operations.roster import roster
    from hermes_ops.report.bots import show_roster

    return run.report(run.perform(roster), show_roster)

from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("history", epilog="Example: hermes-ops history --limit vps")
@options.fleet_command
def command(run: "Run") -> int:
    """List what past applies changed on each host."""
    from hermes_ops.operations.history import history
    from hermes_ops.report.history import show

    return run.report(run.perform(history), show)

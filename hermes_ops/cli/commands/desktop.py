from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("desktop", epilog="Example: hermes-ops desktop --limit servers")
@options.fleet_command
def command(run: "Run") -> int:
    """Show what to enter in Desktop's Settings → Gateways."""
    from hermes_ops.operations.desktop import desktop_entries
    from hermes_ops.report.desktop import show

    return run.report(run.perform(desktop_entries), show)

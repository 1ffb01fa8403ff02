from functools import partial
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("preflight", epilog="Example: hermes-ops preflight --limit vps")
@options.fleet_command
@click.option("--doctor", is_flag=True, help="Add what `hermes doctor` finds.")
def command(run: "Run", doctor: bool) -> int:
    """Check whether the API server may be opened."""
    from hermes_ops.operations.preflight import preflight
    from hermes_ops.report.terminal import show_every_check

    return run.report(run.perform(partial(preflight, doctor=doctor)), show_every_check)

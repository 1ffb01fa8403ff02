from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("audit", epilog="Example: hermes-ops audit --json")
@options.fleet_command
@options.prometheus
def command(run: "Run", prometheus: bool) -> int:
    """Find unsafe settings, declared or not."""
    from hermes_ops.operations.audit import audit
    from hermes_ops.report.audit import show

    return run.measure(audit, show, prometheus)

import time
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("status", epilog="Example: hermes-ops status --watch")
@options.fleet_command
@click.option("-w", "--watch", is_flag=True, help="Keep it live until Ctrl-C.")
@click.option(
    "--interval", type=click.FloatRange(min=0.2), default=5, show_default=True, help="Seconds, for --watch."
)
@options.prometheus
def command(run: "Run", watch: bool, interval: float, prometheus: bool) -> int:
    """Show what runs where, and whether it is as declared."""
    if watch and (run.as_json or prometheus):
        raise click.UsageError("--json and --prometheus print one document, so they cannot watch.")
    run.set_out()
    from hermes_ops.operations.status import status
    from hermes_ops.report.state import show

    if not watch:
        return run.measure(status, show, prometheus)
    code = 0
    with suppress(KeyboardInterrupt):
        while True:
            results = run.perform_quietly(status)
            click.clear()
            code = run.report(results, show)
            time.sleep(interval)
            run.fleet.forget()
    return code

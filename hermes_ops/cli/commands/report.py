from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("report", epilog="Example: hermes-ops report -o fleet.html")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), default="fleet.html", show_default=True
)
@click.option(
    "--dm", is_flag=True, help="Also send a real DM along each connection, which costs model turns."
)
@options.fleet_command
@options.yes
def command(run: "Run", output: Path, dm: bool, yes: bool) -> int:
    """Write the fleet's topology and health to one HTML page."""
    from hermes_ops.cli import writing
    from hermes_ops.operations.overview import overview
    from hermes_ops.operations.probe import Depth
    from hermes_ops.report import page, terminal

    if output.exists() and output.suffix.lower() not in (".html", ".htm"):
        writing.require_absent(output)
    run.allow_turns(Depth(dm), yes)
    run.set_out()
    results = run.perform(partial(overview, depth=Depth(dm)))
    writing.write({output: page.render(results, run.fleet.inventory)}, "w")
    said = f"Wrote {output}." + " It says what failed, and what to do." * (not results.ok)
    return run.report(results, lambda _: click.echo("\n".join([*terminal.recap(results), "", said])))

from functools import partial
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("rollback", epilog="Example: hermes-ops rollback --limit vps")
@click.argument("apply", required=False)
@options.fleet_command
@options.check
@options.yes
def command(run: "Run", apply: str | None, check: bool, yes: bool) -> int:
    """Undo the last apply, or one that history lists."""
    from hermes_ops.operations.history import rollback

    undo = partial(rollback, run=apply)
    return run.change(partial(undo, dry_run=True), partial(undo, dry_run=False), check, yes)

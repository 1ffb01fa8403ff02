import sys
from functools import partial
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("rotate", epilog="Example: hermes-ops rotate --limit vps")
@options.fleet_command
@options.check
@options.yes
def command(run: "Run", check: bool, yes: bool) -> int:
    """Replace these hosts' API keys, and every caller's copy."""
    from hermes_ops.operations.rotate import rotate

    each = partial(rotate, cut_off=yes or sys.stdin.isatty())  # on a terminal, the plan has said so
    return run.change(partial(each, dry_run=True), partial(each, dry_run=False), check, yes)

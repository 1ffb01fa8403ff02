from functools import partial
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run
    from hermes_ops.inventory.declared import Rollout


@click.command("apply", epilog="Example: hermes-ops apply --limit servers --yes")
@options.fleet_command
@options.check
@options.yes
@options.rollout
def command(run: "Run", check: bool, yes: bool, rollout: "Rollout") -> int:
    """Make the fleet as declared, and prove what changed."""
    run.set_out()
    from hermes_ops.operations.apply import apply, plan

    return run.change(plan, partial(apply, given=rollout), check, yes)

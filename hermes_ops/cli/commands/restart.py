from functools import partial
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import completion, options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run
    from hermes_ops.inventory.declared import Rollout


@click.command("restart", epilog="Example: hermes-ops restart --limit vps --profile ops")
@click.option("-p", "--profile", shell_complete=completion.profiles, help="Only this profile's gateway.")
@options.fleet_command
@options.check
@options.yes
@options.rollout
def command(run: "Run", profile: str | None, check: bool, yes: bool, rollout: "Rollout") -> int:
    """Drain and restart the running gateways, and prove them."""
    from hermes_ops.operations.restart import restart

    each = partial(restart, profile=profile, given=rollout)
    return run.change(partial(each, dry_run=True), partial(each, dry_run=False), check, yes)

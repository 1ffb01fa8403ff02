from functools import partial
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run
    from hermes_ops.inventory.declared import Rollout


@click.command("update", epilog="Example: hermes-ops update --to 0.19.0 --canary 1 --serial 25%")
@click.option(
    "--to", metavar="VERSION", help="A release, tag, commit or `latest`, in place of install.version."
)
@options.fleet_command
@options.check
@options.yes
@options.rollout
def command(run: "Run", to: str | None, check: bool, yes: bool, rollout: "Rollout") -> int:
    """Upgrade Hermes, prove each host, and take back what fails."""
    from hermes_ops.inventory.scalars import WORD
    from hermes_ops.operations.update import update
    from hermes_ops.report.update import show

    if to is not None and not WORD.parse(to):
        raise click.BadParameter(f"expected {WORD.wanted}.", param_hint="--to")
    each = partial(update, to=to, given=rollout)
    return run.change(partial(each, dry_run=True), partial(each, dry_run=False), check, yes, show)

import sys
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import completion, options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("login", epilog="Example: hermes-ops login vps/ops --provider nous")
@click.argument("target", metavar="HOST[/PROFILE]", shell_complete=completion.bots)
@click.option("--provider", help="Default: the profile's own if it takes a login, else Hermes's menu.")
@options.fleet_command
def command(run: "Run", target: str, provider: str | None) -> int:
    """Log a profile in to its model provider, on its own host."""
    from hermes_ops.model.errors import HostError
    from hermes_ops.operations.login import login
    from hermes_ops.report.style import inert

    bot, *others = run.bots(target, "HOST")
    run.visit(each.host for each in (bot, *others))
    if others or not sys.stdin.isatty():
        raise click.UsageError("A login needs one host, and a terminal.")
    try:
        return int(login(run.fleet.sessions[bot.host], bot.profile, provider) != 0)
    except HostError as error:
        raise click.ClickException(inert(f"{bot}: {error.check.detail} {error.check.fix or ''}")) from None

from functools import partial
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("probe", epilog="Example: hermes-ops probe --limit mac --bot-chat")
@options.fleet_command
@click.option("--no-dm", is_flag=True, help="Only the checks that cost no model turn.")
@click.option("--bot-chat", is_flag=True, help="Send DMs to the real Bot Chat, not to a throw-away session.")
@click.option("--identity", is_flag=True, help="Have each bot run hostname and pwd, and compare with SSH.")
@options.yes
@options.prometheus
def command(run: "Run", no_dm: bool, bot_chat: bool, identity: bool, yes: bool, prometheus: bool) -> int:
    """Check every host and connection, up to a real DM."""
    from hermes_ops.operations.probe import Depth, probe
    from hermes_ops.report.matrix import show

    if no_dm and (bot_chat or identity):
        raise click.UsageError("--bot-chat and --identity send DMs, so they cannot go with --no-dm.")
    depth = Depth(not no_dm, bot_chat, identity)
    run.allow_turns(depth, yes)
    return run.measure(partial(probe, depth=depth), show, prometheus)

from functools import partial
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("probe", epilog="Example: hermes-ops probe --limit mac --bot-chat")
@options.fleet_command
@click.option("--bot-chat", is_flag=True, help="Send DMs to the real Bot Chat, not to a throw-away session.")
def command(run: "Run", bot_chat: bool) -> int:
    """Check every host and connection, up to a real DM."""
    from hermes_ops.operations.probe import probe
    from hermes_ops.report.terminal import show_every_check

    return run.report(run.perform(partial(probe, bot_chat=bot_chat)), show_every_check)

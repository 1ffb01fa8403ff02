import sys
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import completion, options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


_MOST_CHARACTERS = 1_000_000


@click.command("dm", epilog="Example: hermes-ops dm --from mac vps/ops 'Is the disk filling up?'")
@click.argument("target", metavar="HOST[/PROFILE]|GROUP", shell_complete=completion.bots)
@click.argument("message", required=False)
@click.option(
    "--from", "origin", metavar="HOST[/PROFILE]", shell_complete=completion.bots, help="Send as this bot."
)
@click.option("--retry", is_flag=True, help="Try once more after a rate limit or a provider's outage.")
@options.fleet_command
def command(run: "Run", target: str, message: str | None, origin: str | None, retry: bool) -> int:
    """Send one message to a bot, or to each host of a group. Without MESSAGE, it is read from stdin."""
    from hermes_ops.operations.dm import dm
    from hermes_ops.report import replies

    targets, senders = (
        run.bots(target, "TARGET"),
        run.bots(origin, "--from", limited=False) if origin else [None],
    )
    if len(senders) > 1:
        raise click.BadParameter("name one host or bot.", param_hint="--from")
    single = target.partition("/")[0] in run.fleet.inventory.hosts
    targets = [bot for bot in targets if single or bot != senders[0]]
    run.visit(bot.host for bot in targets)
    if message in (None, "-") and not sys.stdin.isatty():
        message = sys.stdin.buffer.read(4 * _MOST_CHARACTERS + 4).decode("utf-8-sig", "replace")
    if not (message and message.strip()) or len(message) > _MOST_CHARACTERS:
        raise click.UsageError(f"Give a message of up to {_MOST_CHARACTERS:,} characters, or pipe one in.")
    results = dm(run.fleet, targets, senders[0], message.strip(), retry)
    replies.show(results, single, run.as_json)
    return 0 if results.ok else 1

from typing import TYPE_CHECKING

import click

from hermes_ops.cli import completion, options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.group("routines", epilog="Example: hermes-ops routines list")
def command() -> None:
    """List the fleet's cron jobs, or try one."""


@command.command("list", epilog="Example: hermes-ops routines list --limit servers")
@options.fleet_command
def listing(run: "Run") -> int:
    """Show each routine's next run and last result."""
    from hermes_ops.operations import routines
    from hermes_ops.report.bots import show_routines

    return run.report(run.perform(routines.listing), show_routines)


@command.command("run", epilog="Example: hermes-ops routines run vps/ops digest")
@click.argument("target", metavar="HOST[/PROFILE]", shell_complete=completion.bots)
@click.argument("name")
@options.fleet_command
def trial(run: "Run", target: str, name: str) -> int:
    """Run a routine once, with its delivery. Its schedule stays as it is."""
    from hermes_ops.operations import routines
    from hermes_ops.report.bots import show_trial

    bots = run.bots(target, "HOST")
    run.visit(bot.host for bot in bots)
    return run.report(run.perform(lambda fleet, _: routines.trial(fleet, bots, name)), show_trial)

from functools import partial
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import completion, options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("exec", epilog="Example: hermes-ops exec --limit servers -- cron list")
@click.argument("arguments", nargs=-1, required=True, metavar="-- ARGS...")
@click.option(
    "-p",
    "--profile",
    shell_complete=completion.profiles,
    default="default",
    show_default=True,
    help="The profile to run it as.",
)
@click.option("--timeout", type=click.FloatRange(min=1), default=600, show_default=True, help="In seconds.")
@options.fleet_command
@options.check
@options.yes
def command(
    run: "Run", arguments: tuple[str, ...], profile: str, timeout: float, check: bool, yes: bool
) -> int:
    """Run one hermes command on many hosts."""
    from hermes_ops.hermes.names import is_name
    from hermes_ops.operations.execute import hermes
    from hermes_ops.report.output import show_by_host

    if len(arguments) > 2 and arguments[0] in ("-p", "--profile"):
        profile, arguments = arguments[1], arguments[2:]
    if not is_name(profile):
        raise click.BadParameter("not a profile's name.", param_hint="--profile")
    execute = partial(hermes, profile=profile, arguments=list(arguments), timeout=timeout)
    if not check and not yes and len(run.hosts) > 1:
        run.confirm(f"Run it on {len(run.hosts)} hosts?")
    return run.report(run.perform(partial(execute, dry_run=check)), show_by_host)

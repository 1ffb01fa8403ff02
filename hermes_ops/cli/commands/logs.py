from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import completion, options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("logs", epilog="Example: hermes-ops logs --limit servers --follow")
@click.option("-p", "--profile", shell_complete=completion.profiles, help="Only this profile's log.")
@click.option(
    "-n", "--lines", type=click.IntRange(min=0), default=20, show_default=True, help="From each log."
)
@click.option("-F", "--follow", is_flag=True, help="Keep printing new lines until Ctrl-C.")
@options.fleet_command
def command(run: "Run", profile: str | None, lines: int, follow: bool) -> int:
    """Show the gateways' logs, merged by time."""
    from hermes_ops.hermes.names import is_name
    from hermes_ops.operations.logs import Logs, merged
    from hermes_ops.report import output, terminal

    if profile and not is_name(profile):
        raise click.BadParameter("not a profile's name.", param_hint="--profile")
    if follow and run.as_json:
        raise click.UsageError("--json prints one document, so it cannot follow.")
    logs = Logs(profile, lines)
    results = run.perform(logs.recent) if run.as_json else run.perform_quietly(logs.recent)
    if run.as_json:
        return run.report(results)
    recent = merged({name: result.details.get("log", []) for name, result in results.hosts.items()})
    show = partial(output.show_log, width=max((len(source) for source, _ in recent), default=0))
    show(recent)
    terminal.show_problems(results)
    if follow:
        with suppress(KeyboardInterrupt):
            results = run.perform_quietly(partial(logs.follow, show=show))
            terminal.show_problems(results)
            return 1
    return 0 if results.ok else 1

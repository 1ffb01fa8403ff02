"""The options that commands share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from hermes_ops.cli import completion
from hermes_ops.inventory.sources import VARIABLE, Sources

Command = Callable[..., None]


def _together(function: Callable[..., Any], *options: Callable[[Any], Any]) -> Command:
    return functools.reduce(lambda command, option: option(command), reversed(options), function)


def inventory_command(function: Callable[..., None]) -> Command:
    """Adds the options that name an inventory. `function` gets `sources`, `limit` and `as_json`."""

    @functools.wraps(function)
    def command(
        inventory: tuple[str, ...], extra_vars: tuple[str, ...], vault_id: tuple[str, ...], **own: Any
    ) -> None:
        function(sources=Sources(inventory, extra_vars, vault_id), **own)

    usual = f"[default: ${VARIABLE}, ./inventory.yml, ./inventory/]"
    return _together(
        command,
        click.option(
            "-i", "--inventory", type=click.Path(), multiple=True, help=f"A file or folder. {usual}"
        ),
        click.option(
            "-l",
            "--limit",
            metavar="PATTERN",
            shell_complete=completion.patterns,
            help="Only these hosts or groups.",
        ),
        click.option("-e", "--extra-vars", metavar="VARS", multiple=True, help="NAME=value, YAML, or @FILE."),
        click.option(
            "--vault-id",
            "--vault-password-file",
            metavar="ID",
            multiple=True,
            help="Handed to ansible-vault.",
        ),
        json,
    )


def fleet_command(function: Callable[..., int]) -> Command:
    """For a command that visits hosts. `function` gets a Run, and returns the exit code."""

    @functools.wraps(function)
    def command(
        sources: Sources, limit: str | None, as_json: bool, forks: int, list_hosts: bool, **own: Any
    ) -> None:
        from hermes_ops.cli.loading import start

        context = click.get_current_context()
        with start(context.command_path.partition(" ")[2], sources, limit, forks, as_json) as run:
            run.only_lists = list_hosts
            if not own.keys() & {"target", "playbook"}:  # those choose among the hosts first
                run.visit(host.name for host in run.hosts)
            code = function(run, **own)
        context.exit(code)

    return _together(
        command,
        inventory_command,
        forks,
        click.option("--list-hosts", is_flag=True, help="Only list the hosts that this would visit."),
        click.option("-D", "--diff", is_flag=True, expose_value=False, hidden=True),  # always shown
        click.option(
            "-v", "--verbose", count=True, expose_value=False, callback=_be_verbose, help="Show every check."
        ),
    )


def _be_verbose(context: click.Context, _: click.Parameter, count: int) -> None:
    context.meta["verbose"] = count > 0


def rollout(function: Callable[..., int]) -> Callable[..., Any]:
    """`function` gets a `rollout`, with only what the command line says."""

    @functools.wraps(function)
    def command(
        *run: Any, canary: int | None, serial: str | None, max_fail_percentage: float | None, **own: Any
    ) -> int:
        from hermes_ops.inventory.declared import Rollout
        from hermes_ops.inventory.scalars import BATCH

        try:
            sizes = tuple(BATCH.parse(size.strip()) for size in serial.split(",")) if serial else ()
        except ValueError:
            sizes = (None,)
        if None in sizes:
            raise click.BadParameter("expected sizes such as 1,25%.", param_hint="--serial")
        return function(*run, rollout=Rollout(canary, sizes, max_fail_percentage), **own)

    return _together(
        command,
        click.option("--canary", type=click.IntRange(min=0), metavar="N", help="How many hosts go first."),
        click.option("--serial", metavar="SIZES", help="Batch sizes, such as 2 or 1,25%."),
        click.option(
            "--max-fail-percentage",
            type=click.FloatRange(0, 100),
            metavar="P",
            help="Halt if more of a batch fail.",
        ),
    )


json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document; progress goes to stderr."
)
forks = click.option(
    "-f",
    "--forks",
    type=click.IntRange(min=1),
    default=256,
    metavar="N",
    show_default=True,
    help="Hosts at work at once.",
)
check = click.option("-C", "--check", is_flag=True, help="Only show what would change.")
yes = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
prometheus = click.option(
    "--prometheus", is_flag=True, help="Print metrics, for node_exporter's textfile collector."
)

"""The options that commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., None]


def fleet_command(function: Callable[..., int]) -> Command:
    """Adds -i, -l, -f and --json. `function` gets a Run in their place, and returns the exit code."""

    @click.option(
        "-i",
        "--inventory",
        type=click.Path(path_type=Path),
        help="A file or folder. [default: $HERMES_OPS_INVENTORY, ./inventory.yml, ./inventory/]",
    )
    @click.option("-l", "--limit", metavar="PATTERN", help="Only these hosts or groups, as in Ansible.")
    @click.option(
        "-f",
        "--forks",
        type=click.IntRange(min=1),
        default=256,
        show_default=True,
        help="Hosts at work at once.",
    )
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON document; progress goes to stderr.")
    @functools.wraps(function)
    def command(inventory: Path | None, limit: str | None, forks: int, as_json: bool, **own: Any) -> None:
        from hermes_ops.cli.run import start

        context = click.get_current_context()
        with start(context.info_name or "", inventory, limit, forks, as_json) as run:
            code = function(run, **own)
        context.exit(code)

    return command


check = click.option("-C", "--check", is_flag=True, help="Only show what would change.")
yes = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")

"""The `hermes-ops` command. Each command imports its operation only when it runs, to keep start-up short."""

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module

import click

from hermes_ops.cli import commands


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for topic in commands.TOPICS.values() for name in topic]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for topic, summaries in commands.TOPICS.items():
            with formatter.section(topic):
                formatter.write_dl([(name.ljust(9), summary) for name, summary in summaries.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"]}, epilog="Example: hermes-ops demo"
)
@click.version_option(package_name="hermes-ops")
def main() -> None:
    """Declare, wire up and prove a fleet of Hermes Agent hosts.

    Exit codes: 0 all well; 1 a host or check failed; 2 bad usage or inventory; 3 changes are pending.
    """


def entry() -> None:
    """A run is short, and keeps most of what it makes: collecting garbage, or freeing it all, is wasted."""
    gc.set_threshold(200_000)
    try:
        main(prog_name="hermes-ops")
    except SystemExit as end:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(int(end.code or 0))

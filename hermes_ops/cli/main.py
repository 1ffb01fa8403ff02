"""The `hermes-ops` command. Each command imports its operation only when it runs, to keep start-up short."""

import os
from importlib import import_module

import click

from hermes_ops.cli import commands


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        files = os.listdir(commands.__path__[0])
        return sorted(name.removesuffix(".py") for name in files if name.endswith(".py") and name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hermes-ops")
def main() -> None:
    """Declare, wire up and prove a fleet of Hermes Agent hosts.

    Exit codes: 0 all well; 1 a host or check failed; 2 bad usage or inventory; 3 changes are pending.
    """

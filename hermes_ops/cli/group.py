"""The commands, as click sees them. Each is imported only when it is called, to keep start-up short."""

from importlib import import_module

import click

from hermes_ops.cli import commands


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for topic in commands.TOPICS.values() for name in topic]

    def get_help(self, ctx: click.Context) -> str:
        return commands.overview()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command


@click.group(cls=Commands, context_settings={"help_option_names": commands.HELP_OPTIONS})
@click.version_option(package_name="hermes-ops")
def main() -> None:
    pass

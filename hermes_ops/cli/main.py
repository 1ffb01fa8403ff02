"""The `hermes-ops` command. Each command imports its operation only when it runs, to keep start-up short."""

import click

from hermes_ops.cli import changing, inspecting


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hermes-ops")
def main() -> None:
    """Declare, wire up and prove a fleet of Hermes Agent hosts.

    Exit codes: 0 all well; 1 a host or check failed; 2 bad usage or inventory; 3 changes are pending.
    """


for command in (changing.plan, changing.apply, inspecting.preflight, inspecting.probe):
    main.add_command(command)

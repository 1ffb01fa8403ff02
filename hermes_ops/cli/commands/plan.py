from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run

CHANGES_PENDING = 3


@click.command("plan", epilog="Example: hermes-ops plan -i inventory.yml --limit vps")
@options.fleet_command
@click.option("--exit-code", is_flag=True, help="Exit 3 if changes are pending.")
def command(run: "Run", exit_code: bool) -> int:
    """Show what apply would change."""
    run.set_out()
    from hermes_ops.operations.apply import plan

    results = run.perform(plan)
    return run.report(results) or (CHANGES_PENDING if exit_code and results.has_changes else 0)

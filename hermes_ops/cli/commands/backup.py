from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


@click.command("backup", epilog="Example: hermes-ops backup --fetch backups/ --recipient age1...")
@click.option(
    "--keep", type=click.IntRange(min=1), default=7, show_default=True, help="Backups that stay on each host."
)
@click.option(
    "--fetch", type=click.Path(file_okay=False, path_type=Path), help="Also copy it here, encrypted."
)
@click.option(
    "-r", "--recipient", multiple=True, metavar="KEY", help="An age or SSH public key, for --fetch."
)
@click.option("--list", "list_only", is_flag=True, help="Only list each host's backups.")
@options.fleet_command
@options.check
@options.yes
def command(
    run: "Run",
    keep: int,
    fetch: Path | None,
    recipient: tuple[str, ...],
    list_only: bool,
    check: bool,
    yes: bool,
) -> int:
    """Archive each host's Hermes data, on that host."""
    import pyrage

    from hermes_ops.operations.backup import backup, listing
    from hermes_ops.report.terminal import show_every_check

    if list_only:
        return run.report(run.perform(listing), show_every_check)
    if bool(fetch) != bool(recipient):
        raise click.UsageError("An archive holds keys, so --fetch and --recipient go together.")
    try:
        keys = tuple(
            (pyrage.ssh if key.startswith("ssh-") else pyrage.x25519).Recipient.from_str(key)
            for key in recipient
        )
    except pyrage.RecipientError:
        raise click.BadParameter("expected age1... or an SSH public key.", param_hint="--recipient") from None
    return run.report(run.perform(partial(backup, dry_run=check, keep=keep, folder=fetch, recipients=keys)))

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hermes_ops.cli import options

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run


_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("restore", epilog="Example: hermes-ops restore --limit vps 20270104T120000Z")
@click.argument("name", required=False)
@click.option("--file", type=_FILE, help="An archive that `backup --fetch` wrote, in place of NAME.")
@click.option("--identity", type=_FILE, help="The age identity or SSH key that opens --file.")
@options.fleet_command
@options.check
@options.yes
def command(
    run: "Run", name: str | None, file: Path | None, identity: Path | None, check: bool, yes: bool
) -> int:
    """Put a backup's files back: the latest, or one that `backup --list` shows."""
    from hermes_ops.operations.backup import restore

    if bool(file) != bool(identity) or (file and (name or len(run.hosts) > 1)):
        raise click.UsageError("--file takes an --identity and one host, and no NAME.")
    each = partial(restore, name=name, file=file, identities=_identities(identity) if identity else ())
    return run.change(partial(each, dry_run=True), partial(each, dry_run=False), check, yes)


def _identities(path: Path) -> tuple[Any, ...]:
    import pyrage

    content = path.read_bytes()
    try:
        native = [
            pyrage.x25519.Identity.from_str(key.decode())
            for key in re.findall(rb"AGE-SECRET-KEY-\w+", content)
        ]
        return tuple(native or [pyrage.ssh.Identity.from_buffer(content)])
    except pyrage.IdentityError:
        raise click.BadParameter(
            "not an age identity or an unlocked SSH key.", param_hint="--identity"
        ) from None

"""From what the user wrote to a run. A mistake in it ends the command with exit code 2."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from hermes_ops.inventory.load import load_as_written
from hermes_ops.inventory.mistakes import InventoryError
from hermes_ops.inventory.patterns import select
from hermes_ops.inventory.sources import Sources
from hermes_ops.report import mistakes

if TYPE_CHECKING:
    from hermes_ops.cli.run import Run

BAD_INVENTORY = 2
_INTERRUPTED = (
    "Interrupted. A host that had begun its changes finishes or undoes them by itself; run plan to see."
)


@contextmanager
def start(command: str, sources: Sources, limit: str | None, forks: int, as_json: bool) -> Iterator["Run"]:
    with exit_on_mistakes(command, as_json):
        loaded = load_as_written(sources)
        hosts = select(loaded.inventory, limit)
        from hermes_ops.cli.run import Run
        from hermes_ops.operations.fleet import Fleet
        from hermes_ops.report.progress import Display

        display = Display(as_json, len(hosts))
        with Fleet(loaded.inventory, forks, display) as fleet:
            try:
                yield Run(command, loaded, fleet, hosts, display, as_json)
            except KeyboardInterrupt:
                raise click.ClickException(_INTERRUPTED) from None


@contextmanager
def exit_on_mistakes(command: str, as_json: bool) -> Iterator[None]:
    try:
        yield
    except InventoryError as error:
        found = [str(mistake) for mistake in error.mistakes]
        mistakes.show(found)
        if as_json:
            from hermes_ops.report import document

            document.show_mistakes(command, found)
        raise click.exceptions.Exit(BAD_INVENTORY) from None

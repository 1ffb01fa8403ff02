"""Mistakes in what the user wrote end a command with exit code 2."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from hermes_ops.inventory.mistakes import InventoryError

BAD_INVENTORY = 2


@contextmanager
def exit_on_mistakes(command: str, as_json: bool) -> Iterator[None]:
    try:
        yield
    except InventoryError as error:
        from hermes_ops.report import document, terminal

        mistakes = [str(mistake) for mistake in error.mistakes]
        terminal.show_mistakes(mistakes)
        if as_json:
            document.show_mistakes(command, mistakes)
        raise click.exceptions.Exit(BAD_INVENTORY) from None

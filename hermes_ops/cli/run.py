"""One command's run: load the inventory, show progress, ask if need be, report."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hermes_ops.inventory.declared import Host
from hermes_ops.inventory.load import load
from hermes_ops.inventory.mistakes import InventoryError
from hermes_ops.inventory.patterns import select
from hermes_ops.model.result import Results
from hermes_ops.report import document, terminal
from hermes_ops.report.progress import Display

if TYPE_CHECKING:
    from hermes_ops.operations.fleet import Fleet

Operation = Callable[["Fleet", list[Host]], Results]

BAD_INVENTORY = 2
_INTERRUPTED = (
    "Interrupted. A host that had begun its changes finishes or undoes them by itself; run plan to see."
)


@dataclass
class Run:
    command: str
    fleet: "Fleet"
    hosts: list[Host]
    display: Display
    as_json: bool

    def perform(self, operation: Operation) -> Results:
        with self.display.following([host.name for host in self.hosts]):
            return self.perform_quietly(operation)

    def perform_quietly(self, operation: Operation) -> Results:
        return operation(self.fleet, self.hosts)._replace(command=self.command)

    def confirm(self, question: str) -> None:
        """Asks only on a terminal."""
        if sys.stdin.isatty():
            click.confirm(question, abort=True, err=True)

    def report(self, results: Results, show: Callable[[Results], None] = terminal.show) -> int:
        if self.as_json:
            document.show(results)
        else:
            show(results)
        return 0 if results.ok else 1

    def change(self, preview: Operation, operation: Operation, check: bool, yes: bool) -> int:
        """On a terminal, show what would change and ask first."""
        if check:
            return self.report(self.perform(preview))
        shown = None
        if sys.stdin.isatty() and not yes:
            shown = self.perform(preview)
            if shown.has_changes:
                terminal.show(shown, err=not sys.stdout.isatty() or self.as_json)
                self.confirm("\nMake these changes?")
        results = self.perform(operation)
        as_shown = shown is not None and _changes(shown) == _changes(results)
        return self.report(results, partial(terminal.show, changes=not as_shown))

    def fetch_secrets(self) -> None:
        """Before any display or connection, because a password manager may want the terminal."""
        from hermes_ops.operations.apply import failed_lookups

        for host in self.hosts:
            failed_lookups(host)


def _changes(results: Results) -> object:
    return {name: result.changes for name, result in results.hosts.items()}


@contextmanager
def start(command: str, path: Path | None, limit: str | None, forks: int, as_json: bool) -> Iterator[Run]:
    try:
        inventory = load(path)
        hosts = select(inventory, limit)
    except InventoryError as error:
        mistakes = [str(mistake) for mistake in error.mistakes]
        terminal.show_mistakes(mistakes)
        if as_json:
            document.show_mistakes(command, mistakes)
        raise click.exceptions.Exit(BAD_INVENTORY) from None
    from hermes_ops.operations.fleet import Fleet

    display = Display(err=as_json)
    with Fleet(inventory, forks, display) as fleet:
        try:
            yield Run(command, fleet, hosts, display, as_json)
        except KeyboardInterrupt:
            raise click.ClickException(_INTERRUPTED) from None

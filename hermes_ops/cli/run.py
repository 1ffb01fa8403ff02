"""One command's run: show progress, ask if need be, report."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import click
from msgspec import Struct

from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Bot, Host
from hermes_ops.inventory.load import Loaded, failed_lookups
from hermes_ops.inventory.mistakes import Place
from hermes_ops.inventory.patterns import select
from hermes_ops.model.result import Results
from hermes_ops.report import document, terminal
from hermes_ops.report.progress import Display

if TYPE_CHECKING:
    from hermes_ops.operations.fleet import Fleet
    from hermes_ops.operations.probe import Depth

Operation = Callable[["Fleet", list[Host]], Results]


class Run(Struct):
    command: str
    loaded: Loaded
    fleet: "Fleet"
    hosts: list[Host]
    display: Display
    as_json: bool
    only_lists: bool = False

    def perform(self, operation: Operation) -> Results:
        with self.display.following([host.name for host in self.hosts]):
            return self.perform_quietly(operation)

    def perform_quietly(self, operation: Operation) -> Results:
        return operation(self.fleet, self.hosts)._replace(command=self.command)

    def visit(self, names: Iterable[str]) -> None:
        """Settle on these hosts. With --list-hosts, the command ends here."""
        self.hosts = [self.fleet.inventory.hosts[name] for name in dict.fromkeys(names)]
        if not self.hosts:
            raise click.UsageError("That leaves no host.")
        if self.only_lists and self.as_json:
            document.show_json(
                {"command": self.command, "ok": True, "hosts": {h.name: {} for h in self.hosts}}
            )
        elif self.only_lists:
            terminal.show_names([host.name for host in self.hosts])
        if self.only_lists:
            raise click.exceptions.Exit(0)

    def measure(self, operation: Operation, show: Callable[[Results], None], prometheus: bool) -> int:
        """For a command that monitoring can run."""
        if not prometheus:
            return self.report(self.perform(operation), show)
        from hermes_ops.report import metrics

        if self.as_json:
            raise click.UsageError("Choose one of --json and --prometheus.")
        return self.report(self.perform_quietly(operation), metrics.show)

    def confirm(self, question: str) -> None:
        """Asks only on a terminal."""
        if sys.stdin.isatty():
            click.confirm(question, abort=True, err=True)

    def allow_turns(self, depth: "Depth", yes: bool) -> None:
        """Many model turns are not spent merely because there is nobody to ask."""
        from hermes_ops.operations.probe import TURNS_UNASKED, turns_needed

        if (turns := turns_needed(self.fleet, self.hosts, depth)) > TURNS_UNASKED and not yes:
            if not sys.stdin.isatty():
                raise click.UsageError(f"This spends up to {turns} model turns. Pass --yes, or send no DMs.")
            self.confirm(f"This spends up to {turns} model turns. Go on?")

    def bots(self, target: str, option: str, limited: bool = True) -> list[Bot]:
        """HOST, HOST/PROFILE, or the default profiles of a pattern's hosts."""
        pattern, _, profile = target.partition("/")
        chosen = {host.name for host in self.hosts} if limited else self.fleet.inventory.hosts
        hosts = [host for host in select(self.fleet.inventory, pattern, Place(option)) if host.name in chosen]
        bots = [
            Bot(host.name, profile or DEFAULT_PROFILE) for host in hosts if profile in ("", *host.profiles)
        ]
        if not bots:
            where = (
                "the inventory has" if len(chosen) == len(self.fleet.inventory.hosts) else "the limit leaves"
            )
            raise click.BadParameter(
                f"{where} no {target}. `hermes-ops roster` lists the bots.", param_hint=option
            )
        return bots

    def report(self, results: Results, show: Callable[[Results], None] = terminal.show) -> int:
        if self.as_json:
            document.show(results)
        else:
            show(results)
        return 0 if results.ok else 1

    def change(
        self,
        preview: Operation,
        operation: Operation,
        check: bool,
        yes: bool,
        show: Callable[..., None] | None = None,
    ) -> int:
        """On a terminal, show what would change and ask first."""
        if check:
            return self.report(self.perform(preview), show or terminal.show)
        shown = None
        if sys.stdin.isatty() and not yes:
            shown = self.perform(preview)
            if shown.has_changes:
                (show or terminal.show)(shown, err=not sys.stdout.isatty() or self.as_json)
                self.confirm("\nMake these changes?")
        results = self.perform(operation)
        return self.report(results, show or partial(terminal.show, seen=shown))

    def set_out(self) -> None:
        """Start on the hosts. Secrets come before any display, as a password manager may want the tty."""
        from hermes_ops.operations.session import get_ready_to_observe

        for host in self.hosts:
            failed_lookups(host)
        names = [host.name for host in self.hosts]
        with self.display.following(names):
            self.fleet.look_ahead(names)
            get_ready_to_observe()
            import_module("hermes_ops.operations.apply")  # the planners, while the hosts are at work

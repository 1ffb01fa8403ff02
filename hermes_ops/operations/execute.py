"""`exec`, and the `hermes` and `command` tasks: one command on many hosts."""

import shlex
from collections.abc import Callable

from hermes_ops.inventory.declared import Host
from hermes_ops.model.change import Change
from hermes_ops.model.check import Check
from hermes_ops.model.result import Printed, Results
from hermes_ops.onhost import commands
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session

TIMEOUT = 600


def hermes(
    fleet: Fleet,
    hosts: list[Host],
    profile: str,
    arguments: list[str],
    dry_run: bool,
    timeout: float = TIMEOUT,
) -> Results:
    def run(session: Session) -> Printed:
        return session.call(commands.hermes, session.site, profile, arguments, timeout, timeout=timeout + 30)

    return _each(fleet, hosts, run, shlex.join(["hermes", "-p", profile, *arguments]), dry_run)


def program(
    fleet: Fleet, hosts: list[Host], words: list[str], dry_run: bool, timeout: float = TIMEOUT
) -> Results:
    def run(session: Session) -> Printed:
        return session.call(commands.program, session.site, words, timeout, timeout=timeout + 30)

    return _each(fleet, hosts, run, shlex.join(words), dry_run)


def _each(
    fleet: Fleet, hosts: list[Host], run: Callable[[Session], Printed], shown: str, dry_run: bool
) -> Results:
    def job(session: Session, tally: Tally) -> None:
        session.observed()
        if dry_run:
            tally.changes.append(Change("default", "command", shown, "start"))
            return
        printed = run(session)
        tally.details.update(printed._asdict())
        if printed.rc:
            tally.checks.append(
                Check("command", "fail", f"It exited {printed.rc}.", "Read its output.", "exit_code")
            )

    return Results("exec", fleet.each(hosts, job), dry_run)

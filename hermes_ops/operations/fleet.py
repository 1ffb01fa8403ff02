"""Running one job on many hosts at once. Each gets its own result, whatever becomes of the others."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol, Self, TypeVar

from msgspec import Struct, field

from hermes_ops.inventory.declared import Bot, Host, Inventory, Link
from hermes_ops.model.change import Change
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, HostStatus
from hermes_ops.model.result import HostResult
from hermes_ops.operations.session import Session

Answer = TypeVar("Answer")


class Progress(Protocol):
    def step(self, host: str, doing: str) -> None: ...

    def done(self, host: str, result: HostResult) -> None: ...


class Tally(Struct):
    """What a job has done and seen so far, which still counts if it then fails."""

    changes: list[Change] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    details: dict[str, object] = field(default_factory=dict)
    bystander: bool = False  # the run turned out not to concern this host

    @property
    def failed(self) -> bool:
        return any(check.status == "fail" for check in self.checks)

    def attempt(self, work: Callable[[], object]) -> None:
        """A failure is noted, and the caller goes on."""
        if error := _guarded(work):
            self.checks.append(error.check)

    def result(self, error: HostError | None) -> HostResult:
        checks = tuple(dict.fromkeys([*self.checks, *([error.check] if error else [])]))
        status: HostStatus = "changed" if self.changes else "ok"
        if error:
            status = error.status
        elif self.failed:
            status = "failed"
        return HostResult(status, tuple(self.changes), checks, self.details)


Job = Callable[[Session, Tally], None]


class Fleet:
    def __init__(self, inventory: Inventory, forks: int, progress: Progress) -> None:
        self.progress = progress
        salt, slots = os.urandom(16).hex(), threading.Semaphore(forks)
        self.sessions = {
            name: Session(host, salt, slots, partial(progress.step, name))
            for name, host in inventory.hosts.items()
        }
        # One DM at a time for each destination: two turns in one conversation would trip over each other.
        self.inboxes: dict[Bot, threading.Lock] = defaultdict(threading.Lock)
        self.redeclare(inventory)

    def redeclare(self, inventory: Inventory) -> None:
        """The same hosts, over the same connections."""
        self.inventory = inventory
        self._links: dict[str, list[Link]] = {}
        self._calls: dict[str, list[Link]] = {}
        for link in inventory.links:
            self._links.setdefault(link.caller.host, []).append(link)
            self._calls.setdefault(link.destination.host, []).append(link)
        for name, host in inventory.hosts.items():
            self.sessions[name].host = host

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for session in self.sessions.values():
            session.close()

    def links_from(self, host: Host) -> list[Link]:
        return self._links.get(host.name, [])

    def links_to(self, host: Host) -> list[Link]:
        return self._calls.get(host.name, [])

    def look_ahead(self, names: Iterable[str]) -> None:
        """Start observing hosts that jobs will ask about, so that they are not met one after another."""
        for name in names:
            _start(partial(_guarded, self.sessions[name].observed))

    def gather(self, hosts: Iterable[Host], ask: Callable[[Session], Answer]) -> dict[str, Answer]:
        """From the hosts that answer. The others' failures are for a job to meet and report."""
        answers: dict[str, Answer] = {}

        def note(name: str) -> None:
            answers[name] = ask(self.sessions[name])

        for thread in [_start(partial(_guarded, partial(note, host.name))) for host in hosts]:
            thread.join()
        return answers

    def gather_all(
        self, hosts: Iterable[Host], ask: Callable[[Session], Answer]
    ) -> dict[str, Answer | HostError]:
        """From each host, its answer or its failure."""

        def answer(session: Session) -> Answer | HostError:
            answers: list[Answer] = []
            return _guarded(lambda: answers.append(ask(session))) or answers[0]

        return self.gather(hosts, answer)

    def forget(self) -> None:
        for session in self.sessions.values():
            session.forget()

    def each(self, hosts: Iterable[Host], job: Job) -> dict[str, HostResult]:
        results: dict[str, HostResult] = {}

        def run(name: str) -> None:
            tally = Tally()
            error = _guarded(partial(job, self.sessions[name], tally))
            if not tally.bystander:
                results[name] = tally.result(error)
                self.progress.done(name, results[name])

        # A thread for each, because jobs wait for one another. `forks` limits the calls under way.
        threads = {host.name: _start(partial(run, host.name)) for host in hosts}
        for thread in threads.values():
            thread.join()
        return {name: results[name] for name in threads if name in results}


def _start(work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _guarded(work: Callable[[], object]) -> HostError | None:
    try:
        work()
    except HostError as error:
        return error
    except Exception as error:
        import traceback

        # Its message could quote a secret, so only its kind and place are told.
        place = traceback.extract_tb(error.__traceback__)[-1]
        detail = (
            f"hermes-ops failed with {type(error).__name__} in {place.name}, {place.filename}:{place.lineno}."
        )
        return HostError("internal", detail, "This is a bug. Please report it.", "bug")
    return None

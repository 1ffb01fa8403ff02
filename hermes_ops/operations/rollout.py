"""Letting hosts through in batches, so that a bad change stops at the first ones."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, repeat

from hermes_ops.inventory.declared import Host, Rollout
from hermes_ops.model.check import INCONCLUSIVE
from hermes_ops.model.errors import Skipped
from hermes_ops.operations.fleet import Tally

_MOST_WITHOUT_CANARY = 5


def settings(hosts: list[Host], given: Rollout) -> Rollout:
    """Each setting is the one given for this run, or else that of the first host which declares it."""
    every = [given, *(host.rollout for host in hosts)]
    serial = next((each.serial for each in every if each.serial), ())
    unstated = int(len(hosts) > _MOST_WITHOUT_CANARY and not serial)
    shares = (each.max_fail_percentage for each in every if each.max_fail_percentage is not None)
    canary = next((each.canary for each in every if each.canary is not None), unstated)
    return Rollout(canary, serial, next(shares, None))


def sizes(serial: Sequence[int | str], total: int) -> Iterator[int]:
    """As in Ansible: a percentage rounds down to at least one, and the last size repeats."""
    counts = [max(total * int(size[:-1]) // 100, 1) if isinstance(size, str) else size for size in serial]
    return chain(counts, repeat(counts[-1] if counts else total))


def halts(failed: int, size: int, max_fail_percentage: float | None) -> bool:
    return failed == size or (max_fail_percentage is not None and failed * 100 > max_fail_percentage * size)


class Turnstile:
    """Batches are filled in the inventory's order, from the hosts that have something to do.

    Every host must `leave`. One that does so without `enter` takes no place in a batch.
    """

    def __init__(self, names: list[str], rollout: Rollout) -> None:
        self._rollout = rollout
        self.is_staged = bool(rollout.canary or rollout.serial)
        self._sizes = chain([rollout.canary] if rollout.canary else [], sizes(rollout.serial, len(names)))
        self._queue = list(reversed(names))
        self._lock = threading.Lock()
        self._waiting: dict[str, threading.Event] = {}
        self._absent: set[str] = set()
        self._batch: dict[str, bool | None] = {}  # whether each went well; None while it is at work
        self._size = next(self._sizes)
        self._is_canary = bool(rollout.canary)
        self._halt: str | None = None

    def enter(self, name: str, say: Callable[[str], None]) -> None:
        """Waits for the host's batch. Raises Skipped if the rollout halts first."""
        if not self.is_staged:
            return
        with self._lock:
            self._waiting[name] = turn = threading.Event()
            self._advance()
        if not turn.is_set():
            say("waiting for its batch")
        turn.wait()
        if name not in self._batch:
            fix = "Mend that, then run this again."
            raise Skipped("rollout", f"The rollout halted at {self._halt}.", fix, "halted")

    @contextmanager
    def visit(self, name: str, tally: Tally) -> Iterator[None]:
        """Leaves, whatever becomes of the host."""
        well = False
        try:
            yield
            well = not tally.failed
        finally:
            self.leave(name, well, any(check.reason == INCONCLUSIVE for check in tally.checks))

    def leave(self, name: str, well: bool = True, inconclusive: bool = False) -> None:
        with self._lock:
            if name not in self._batch:
                self._absent.add(name)
            elif self._batch[name] is None:
                self._batch[name] = well
                if inconclusive:
                    self._halt = f"{name}, whose result is inconclusive"
            self._advance()

    def withdraw(self, name: str) -> None:
        """It turned out to have nothing to do, so another takes its place."""
        with self._lock:
            self._batch.pop(name, None)
            self._absent.add(name)
            self._advance()

    def halt(self, where: str) -> None:
        """Before any host enters."""
        self._halt = where

    def _advance(self) -> None:
        if len(self._batch) == self._size and None not in self._batch.values() and not self._halt:
            failed = [name for name, well in self._batch.items() if not well]
            if halts(len(failed), self._size, 0 if self._is_canary else self._rollout.max_fail_percentage):
                self._halt = f"{', '.join(failed[:5])}, which failed"
            else:
                self._batch, self._size, self._is_canary = {}, next(self._sizes), False
        while self._queue and len(self._batch) < self._size and not self._halt:
            if self._queue[-1] in self._waiting:
                self._batch[self._queue[-1]] = None
                self._waiting.pop(self._queue[-1]).set()
            elif self._queue[-1] not in self._absent:
                break
            self._queue.pop()
        while self._halt and self._waiting:
            self._waiting.popitem()[1].set()

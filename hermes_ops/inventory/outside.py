"""What `lookup()` reads from outside the inventory. Each lookup runs once, whoever asks and however often."""

import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from hermes_ops.inventory import programs
from hermes_ops.inventory.files import read_beside
from hermes_ops.inventory.mistakes import Near, Place, Unusable

KINDS = ("env", "file", "pipe")


class Once:
    """Runs a job on first use and keeps its result, or its failure."""

    def __init__(self, job: Callable[[], str]) -> None:
        self._job = job
        self._lock = threading.Lock()
        self._outcome: str | Unusable | None = None

    def result(self) -> str | Unusable:
        with self._lock:
            if self._outcome is None:
                try:
                    self._outcome = self._job()
                except Unusable as failure:
                    self._outcome = failure
            return self._outcome


class Outside:
    def __init__(self, folder: Path, vault_ids: Sequence[str] = ()) -> None:
        self.folder = folder
        self._vault_ids = vault_ids
        self._asked: dict[tuple[str, str], Once] = {}

    def look_up(self, kind: str, subject: str, place: Place) -> str:
        return self._once(kind, subject, place, f"lookup('{kind}') failed: ")

    def decrypt(self, ciphertext: str, place: Place) -> str:
        return self._once("vault", ciphertext, place, "")

    def _once(self, kind: str, subject: str, place: Place, preamble: str) -> str:
        job = Once(lambda: self._fetch(kind, subject, place))
        outcome = self._asked.setdefault((kind, subject), job).result()
        if isinstance(outcome, Unusable):
            raise Unusable(place, preamble + outcome.message)
        return outcome

    def _fetch(self, kind: str, subject: str, place: Place) -> str:
        if kind == "env":
            return os.environ.get(subject, "")
        if kind == "vault":
            return programs.decrypt(subject, self._vault_ids, place)
        if kind == "file":
            text = read_beside(self.folder, subject, place)[1]
            return (self.decrypt(text, place) if text.startswith(programs.VAULT_HEADER) else text).rstrip()
        try:
            return programs.output(["/bin/sh", "-c", subject], self.folder).rstrip()
        except programs.Failed as failure:
            message = f"the command {failure}. Run it in the inventory's folder to see why."
            raise Unusable(place, message) from None


def known_kind(name: object, place: Place) -> str:
    kind = str(name).removeprefix("ansible.builtin.")
    if kind not in KINDS:
        raise Unusable(place, "this kind of lookup is not supported.", Near(kind, KINDS))
    return kind

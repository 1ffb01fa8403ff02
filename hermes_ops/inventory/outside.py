"""What `lookup()` reads from outside the inventory. Each lookup runs once, whoever asks and however often."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

from hermes_ops.inventory.files import read_beside
from hermes_ops.inventory.mistakes import Near, Place, Unusable

KINDS = ("env", "file", "pipe")
PIPE_SECONDS = 120.0  # long enough to unlock a password manager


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
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._asked: dict[tuple[str, str], Once] = {}

    def look_up(self, kind: str, subject: str, place: Place) -> str:
        job = Once(lambda: self._fetch(kind, subject, place))
        outcome = self._asked.setdefault((kind, subject), job).result()
        if isinstance(outcome, Unusable):
            raise Unusable(place, f"lookup('{kind}') failed: {outcome.message}")
        return outcome

    def _fetch(self, kind: str, subject: str, place: Place) -> str:
        if kind == "env":
            return os.environ.get(subject, "")
        text = read_beside(self.folder, subject, place)[1] if kind == "file" else self._pipe(subject, place)
        return text.rstrip()

    def _pipe(self, command: str, place: Place) -> str:
        """Neither the command nor what it prints is ever shown: any of them may hold the secret."""
        import subprocess

        try:
            done = subprocess.run(
                command,
                shell=True,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                timeout=PIPE_SECONDS,
                encoding="utf-8-sig",
            )
        except subprocess.TimeoutExpired:
            seen = f"took more than {PIPE_SECONDS:g} seconds"
        except UnicodeDecodeError:
            seen = "printed something that is not UTF-8 text"
        else:
            if done.returncode == 0:
                return done.stdout
            seen = f"exited with status {done.returncode}"
        raise Unusable(place, f"the command {seen}. Run it in the inventory's folder to see why.")


def known_kind(name: object, place: Place) -> str:
    kind = str(name).removeprefix("ansible.builtin.")
    if kind not in KINDS:
        raise Unusable(place, "this kind of lookup is not supported.", Near(kind, KINDS))
    return kind

"""Who is applying, and from which commit of the inventory."""

import getpass
import os
import shutil
import subprocess
import threading
from functools import cache
from pathlib import Path

from hermes_ops.model.record import Stamp

_asking = threading.Lock()


def operator() -> str:
    return f"{getpass.getuser()}@{os.uname().nodename}"


def stamp(folder: Path) -> Stamp:
    return Stamp(operator(), _git(folder, "rev-parse", "--verify", "HEAD"))


def contains(folder: Path, commit: str) -> bool:
    return commit.isalnum() and _git(folder, "merge-base", "--is-ancestor", commit, "HEAD") is not None


def _git(folder: Path, *arguments: str) -> str | None:
    with _asking:  # or every host that finds the cache empty starts a git of its own
        return _answer(folder, *arguments)


@cache
def _answer(folder: Path, *arguments: str) -> str | None:
    if shutil.which("git") is None:
        return None
    done = subprocess.run(
        ["git", "-C", folder, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    return done.stdout.strip() if done.returncode == 0 else None

"""Who is applying, and from which commit of the inventory."""

import getpass
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from hermes_ops.model.record import Stamp


def operator() -> str:
    return f"{getpass.getuser()}@{os.uname().nodename}"


@cache
def stamp(folder: Path) -> Stamp:
    return Stamp(operator(), _git(folder, "rev-parse", "--verify", "HEAD"))


@cache
def contains(folder: Path, commit: str) -> bool:
    return commit.isalnum() and _git(folder, "merge-base", "--is-ancestor", commit, "HEAD") is not None


def _git(folder: Path, *arguments: str) -> str | None:
    if shutil.which("git") is None:
        return None
    done = subprocess.run(
        ["git", "-C", folder, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    return done.stdout.strip() if done.returncode == 0 else None

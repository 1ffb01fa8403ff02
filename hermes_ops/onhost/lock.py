"""One writer at a time in a home. The lock dies with its holder."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from hermes_ops.model.errors import Refused
from hermes_ops.onhost import files, processes
from hermes_ops.onhost.home import Home

# Long enough for a neighbour's write to finish, and not for its restart.
_PATIENCE = 3


@contextmanager
def locked(home: Home, holder: str, patience: float = _PATIENCE) -> Iterator[int]:
    """Yields the lock's descriptor. A child that is handed it holds the lock too, should we be killed."""
    for folder in (home.root, home.ours()):
        os.makedirs(folder, 0o700, exist_ok=True)
    descriptor = os.open(home.ours("lock"), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if not processes.wait_until(lambda: try_lock(descriptor), patience):
            detail = f"Another run holds this host: {files.peek(home.ours('lock')).strip()}."
            raise Refused("lock", detail, "Try again when it has finished.", "locked")
        os.ftruncate(descriptor, 0)
        os.write(descriptor, f"{holder}, process {os.getpid()}\n".encode())
        yield descriptor
    finally:
        os.close(descriptor)


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True

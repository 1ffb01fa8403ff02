"""Few logins at a time to any one sshd, which drops connections once ten are not yet authenticated."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from hermes_ops.connection.alarm import alarm
from hermes_ops.connection.ssh_settings import Settings

AT_ONCE = 8
_LEASE = 3.0  # By then the jump host has let us in, and it is the host behind it that sleeps.
_doors: dict[str, threading.Semaphore] = {}


@contextmanager
def turn(settings: Settings) -> Iterator[None]:
    door = _doors.setdefault(_first_sshd(settings), threading.Semaphore(AT_ONCE))
    door.acquire()
    try:
        with alarm(_LEASE, door.release) as expired:
            yield
    finally:
        if not expired.is_set():
            door.release()


def _first_sshd(settings: Settings) -> str:
    proxy = settings.get("proxyjump", "").partition(",")[0].rpartition("@")[2] or settings.get("proxycommand")
    return proxy or f"{settings['hostname']} {settings['port']}"

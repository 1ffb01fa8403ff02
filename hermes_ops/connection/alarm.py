"""A time limit for calls that take none."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def alarm(seconds: float, ring: Callable[[], object]) -> Iterator[threading.Event]:
    """Call `ring` from another thread if the block lasts that long. The event says whether it did."""
    rang = threading.Event()

    def go_off() -> None:
        rang.set()
        ring()

    timer = threading.Timer(seconds, go_off)
    timer.daemon = True
    timer.start()
    try:
        yield rang
    finally:
        timer.cancel()
        timer.join()

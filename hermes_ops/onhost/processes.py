"""Processes by id: from /proc on Linux, and from `ps` where there is none."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from hermes_ops.onhost import account, files

PROC = "/proc"


class Entry(NamedTuple):
    pid: int
    parent: int
    start: int  # in Hermes's units: clock ticks since boot, or else hundredths of a second
    command: list[str]


def has_proc() -> bool:
    return os.path.exists(f"{PROC}/self/stat")


def look_up(pid: int) -> Entry | None:
    """None if the process has ended, even if its parent has yet to collect it."""
    if not has_proc():
        return _from_ps(pid)
    fields = files.peek(f"{PROC}/{pid}/stat").rpartition(")")[2].split()
    if not fields or fields[0] in "ZX":
        return None
    return Entry(pid, int(fields[1]), int(fields[19]), files.peek(f"{PROC}/{pid}/cmdline").split("\0"))


def _from_ps(pid: int) -> Entry | None:
    import calendar

    command = ["ps", "-ww", "-o", "stat=,ppid=,lstart=,command=", "-p", str(pid)]
    words = account.run(command, env=account.environment(LC_ALL="C", TZ="UTC")).out.split()
    if not words or words[0].startswith("Z"):
        return None
    started = calendar.timegm(time.strptime(" ".join(words[2:7]), "%a %b %d %H:%M:%S %Y"))
    return Entry(pid, int(words[1]), started * 100, words[7:])


def started_at(entry: Entry, recorded: int) -> bool:
    """Whether this is the process that recorded that start time, and not a later one with its pid."""
    return entry.start == recorded if has_proc() else abs(entry.start - recorded) <= 200


def began(entry: Entry) -> float:
    """In seconds since the epoch."""
    if not has_proc():
        return entry.start / 100
    boot = time.time() - time.clock_gettime(getattr(time, "CLOCK_BOOTTIME"))  # noqa: B009 (Linux only)
    return boot + entry.start / os.sysconf("SC_CLK_TCK")


def is_alive(entry: Entry) -> bool:
    now = look_up(entry.pid)
    return now is not None and now.start == entry.start


def environment(pid: int) -> dict[str, str]:
    """As the process was started. Empty where the system does not tell."""
    pairs = (pair.partition("=") for pair in files.peek(f"{PROC}/{pid}/environ").split("\0"))
    return {name: value for name, _, value in pairs if name}


def link(pid: int, name: str) -> str | None:
    """Where a link under the process's folder leads. It may go at any moment, or not be ours to read."""
    try:
        return os.readlink(f"{PROC}/{pid}/{name}")
    except OSError:
        return None


def working_folder(pid: int) -> str | None:
    folder = link(pid, "cwd")
    return folder if folder and os.path.isdir(folder) else None  # it may have been deleted


def wait_until(condition: Callable[[], object], timeout: float) -> bool:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.05)
    return True

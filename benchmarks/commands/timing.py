"""Timing whole processes on the lab's laptop."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

OPS = Path(sys.prefix, "bin/hermes-ops")


class Timing(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s"


def timed(lab, *command, runs=3, codes=(0,)):
    """The median of some runs of hermes-ops, or of another program named by its path."""
    words = command if str(command[0]).startswith("/") else [OPS, *command]
    samples = []
    for _ in range(runs):
        with lab.laptop.path("/tmp/said").open("w") as said:
            began = time.perf_counter()
            process = lab.laptop.spawn(list(words), stdin=subprocess.DEVNULL, stdout=said, stderr=said)
            _, status, usage = os.wait4(process.pid, 0)
        samples.append((time.perf_counter() - began, usage.ru_maxrss / 1024))
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in codes:
            raise RuntimeError(
                f"{command} exited {process.returncode}: {lab.laptop.read('/tmp/said')[-2000:]}"
            )
    return Timing(*map(statistics.median, zip(*samples, strict=True)))


def compared(ours, theirs):
    return f"{ours} against {theirs}: {ours.seconds / theirs.seconds:.2f}x"

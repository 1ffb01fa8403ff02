"""One machine: a set of namespaces, and the way to start a process in them."""

import ctypes
import os
import subprocess
import uuid
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from tests.lab.model import StubModel
from tests.lab.needs import SYSTEM_PATH, cgroup_tree, program

HERE = Path(__file__).parent


@contextmanager
def namespace_of(pid, kind):
    """Sockets (kind "net") or children ("pid") that this thread makes meanwhile belong to that namespace."""

    def enter(namespace):
        if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
            raise OSError(ctypes.get_errno(), f"cannot enter {namespace.name}")

    with open(f"/proc/thread-self/ns/{kind}") as ours, open(f"/proc/{pid}/ns/{kind}") as theirs:
        enter(theirs)
        try:
            yield
        finally:
            enter(ours)


def start_keeper(*argv):
    """Start a process that holds namespaces until its stdin closes. Returns it and the pid it reports."""
    keeper = subprocess.Popen(
        argv,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={"PATH": SYSTEM_PATH},
        cwd="/",
        text=True,
        start_new_session=True,  # It must outlive a Ctrl-C, to clean up.
    )
    with keeper.stdout:
        said = keeper.stdout.readline()
    if not said.startswith("ready "):
        keeper.stdin.close()
        keeper.wait()
        raise RuntimeError(f"the lab could not make its namespaces: {said}")
    return keeper, int(said.split()[1])


class Machine:
    def __init__(self, name, address, folders, system_manager):
        """`folders` maps real folders to the places where the machine sees them."""
        self.name = name
        self.address = address
        self.cgroup = cgroup_tree() / f"hermes-ops-lab-{os.getpid()}-{uuid.uuid4().hex[:8]}"
        self._children = []
        boot = ["sh", HERE / "boot.sh", name, "systemd" if system_manager else "sleep"]
        boot += [path for pair in folders.items() for path in pair]
        self._keeper, self.pid = start_keeper("sh", HERE / "keep.sh", self.cgroup, *boot)
        self.root = Path(f"/proc/{self.pid}/root")

    @cached_property
    def model(self):
        with namespace_of(self.pid, "net"):
            return StubModel()

    def popen(self, argv, *, user, cwd, cgroup="commands", **options):
        """Every step execs the next, so the Popen is the command itself: signals reach it."""
        procs = self.cgroup / cgroup / "cgroup.procs"
        procs.parent.mkdir(exist_ok=True)
        steps = [
            *("/bin/sh", "-c", 'echo 0 >"$0" && exec "$@"', procs),
            *(program("nsenter"), f"--target={self.pid}", "--mount", "--net", "--uts", "--ipc", "--cgroup"),
            *(program("setpriv"), f"--reuid={user}", f"--regid={user}", "--init-groups"),
            *(program("env"), "--default-signal", f"--chdir={cwd}"),
        ]
        with namespace_of(self.pid, "pid"):
            child = subprocess.Popen([*steps, *argv], start_new_session=True, umask=0o022, **options)
        self._children = [*(c for c in self._children if c.returncode is None), child]
        return child

    def power_off(self):
        """Begin to stop, so that many machines can do so at once."""
        self._keeper.stdin.close()

    def stop(self):
        self.power_off()
        for child in self._children:  # PID 1 cannot end before these are reaped.
            child.wait()
        self._keeper.wait()
        if model := vars(self).pop("model", None):
            model.close()

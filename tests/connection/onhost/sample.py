"""Functions to call on a host. `tests.connection.samples` files them under hermes_ops.onhost."""

from __future__ import annotations

import io
import os
import pwd
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Literal, NamedTuple

from hermes_ops.model import errors
from hermes_ops.model.check import Check
from hermes_ops.model.secret import Secret
from hermes_ops.onhost.progress import say


class Parcel(NamedTuple):
    key: Secret | None
    checks: tuple[Check, ...]
    names: dict[int, str]
    data: bytes
    tags: frozenset[str]


class Place(NamedTuple):
    user: str
    pid: int
    python: str
    folder: str
    isolated: bool
    environment: dict[str, str]
    terminal: bool


def where() -> Place:
    isolated = bool(sys.flags.isolated and sys.flags.no_site)
    user = pwd.getpwuid(os.getuid()).pw_name
    terminal = "SSH_TTY" in os.environ
    return Place(user, os.getpid(), sys.executable, os.getcwd(), isolated, dict(os.environ), terminal)


def echo(parcel: Parcel) -> Parcel:
    return parcel


def repeat(text: str, times: int) -> str:
    return text * times


def claim(value: object) -> tuple[Literal["ok"], Secret]:
    return value


def loaded(prefix: str) -> list[str]:
    return [name for name in sys.modules if name.startswith(prefix)]


def parse_env(text: str) -> dict[str, str]:
    from dotenv.parser import parse_stream

    return {line.key: line.value for line in parse_stream(io.StringIO(text)) if line.key}


def complain(kind: str) -> None:
    raise getattr(errors, kind)("lock", "it is held", "Wait.", "locked", "work")


def crash(secret: Secret) -> int:
    return int(secret.reveal())


def read(path: str) -> str:
    return Path(path).read_text()


def die(status: int) -> None:
    os._exit(status)


def chatter(threads: int, lines: int) -> None:
    print('["hermes-ops","result","stray"]', flush=True)
    subprocess.run(["sh", "-c", """echo '["hermes-ops","result","child"]'; cat"""], check=True)
    talkers = [
        threading.Thread(target=lambda name=name: [say(name * 9000) for _ in range(lines)])
        for name in "abcdefgh"[:threads]
    ]
    for talker in talkers:
        talker.start()
    for talker in talkers:
        talker.join()


def write_raw(line: bytes) -> None:
    os.write(_reply_descriptor(), line)


def _reply_descriptor():
    frame = sys._getframe()
    while "replies" not in frame.f_locals:
        frame = frame.f_back
    return frame.f_locals["replies"]._descriptor


def child_inherits() -> tuple[list[str], list[int]]:
    """The signals that a child ignores, and its open descriptors, when nothing is reset for it."""
    code = """if True:
        import os, signal
        print(*(s.name for s in (signal.SIGHUP, signal.SIGINT) if signal.getsignal(s) == signal.SIG_IGN))
        print(*(fd for fd in range(20) if os.path.exists(f"/dev/fd/{fd}")))"""
    options = {"close_fds": False, "restore_signals": False, "text": True}
    ignored, descriptors = subprocess.check_output([sys.executable, "-c", code], **options).splitlines()
    return ignored.split(), [int(descriptor) for descriptor in descriptors.split()]


def signal_self() -> bool:
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGPIPE):
        os.kill(os.getpid(), number)
    return os.getsid(0) == os.getppid()


def finish_later(folder: str) -> None:
    """Works until a file `go` appears, then leaves a file `done`."""
    say("begun")
    deadline = time.monotonic() + 60
    while not os.path.exists(f"{folder}/go") and time.monotonic() < deadline:
        time.sleep(0.01)
    say("to nobody")
    Path(folder, "done").touch()

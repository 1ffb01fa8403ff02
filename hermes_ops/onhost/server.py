"""The loop on a host: take a call, run it, answer with one JSON line.

This file arrives alone, ahead of the rest, so it imports the project's modules only inside functions.
"""

from __future__ import annotations

import _signal as signal  # type: ignore[import-not-found]  # without the enums around it
import _thread
import builtins
import gc
import json
import marshal
import os
import sys
import zlib
from _pickle import loads  # without the half of `pickle` that is written in Python
from importlib.machinery import ModuleSpec
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

TAG = "hermes-ops"  # opens each of our lines, which sets them apart from what a login prints
SIZE_BYTES = 8
LEAN_TYPING = "hermes_ops.onhost.lean_typing"


class SentModules:
    """Imports what the controller has sent, from memory. A module stays packed until it is wanted."""

    def __init__(self) -> None:
        self.packed: dict[str, tuple[bool, bytes]] = {}
        self._builtins = {**vars(builtins), "__import__": self._import}

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self.packed:
            return None
        return ModuleSpec(name, self, is_package=self.packed[name][0])  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        exec(marshal.loads(zlib.decompress(self.packed[module.__name__][1])), vars(module))  # or source

    @staticmethod
    def _import(name: str, *context: Any) -> ModuleType:
        return __import__(LEAN_TYPING if name == "typing" else name, *context)


class Replies:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._lock = _thread.allocate_lock()

    def send(self, kind: str, body: object) -> None:
        # The first newline ends any line that a login script left open.
        line = json.dumps([TAG, kind, body], separators=(",", ":"), default=_plain)
        unsent = memoryview(f"\n{line}\n".encode())
        with self._lock:
            try:
                while unsent:
                    unsent = unsent[os.write(self._descriptor, unsent) :]
            except OSError:
                pass  # The controller has gone, and the work in hand goes on without it.


def serve(requests: BinaryIO) -> None:
    gc.set_threshold(100_000)  # a short run would spend more on looking for garbage than it could free
    # Children inherit an ignored signal, but not a handler.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, lambda *_: None)
    replies = Replies(os.dup(1))
    _silence_standard_streams()
    modules = SentModules()
    sys.meta_path.insert(0, modules)

    while (bundle := _read(requests)) and (call := _read(requests)):
        modules.packed.update(marshal.loads(bundle))
        _answer(call, replies)
    os._exit(0)  # nothing is left to tidy, and taking the interpreter apart costs as much as observing


def _silence_standard_streams() -> None:
    """No stray print reaches the controller, and no child holds the connection open."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)


def _read(requests: BinaryIO) -> bytes | None:
    """One frame, or None if the controller went away before the end of it."""
    try:
        size = int.from_bytes(requests.read(SIZE_BYTES), "big")
        frame = requests.read(size)
    except OSError:
        return None
    return frame if len(frame) == size else None


def _answer(call: bytes, replies: Replies) -> None:
    from hermes_ops.model.errors import HostError
    from hermes_ops.onhost import progress

    progress.listeners[:] = [lambda text: replies.send("progress", text)]
    try:
        function, arguments = loads(call)
        replies.send("result", function(*arguments))
    except HostError as error:
        replies.send("error", [error.status, error.check])
    except BaseException as error:
        fix = "Mend what it names on the host"
        fix += (
            ", then run this again."
            if isinstance(error, OSError)
            else ", or report this as a bug in hermes-ops."
        )
        crash = HostError("host", _without_values(error), fix, "exception")
        replies.send("error", [crash.status, crash.check])


def _without_values(error: BaseException) -> str:
    """An exception's type and its last place in our code. Its message may quote a secret."""
    place = ""
    step = error.__traceback__
    while step:
        module = step.tb_frame.f_globals.get("__name__", "")
        if module.startswith("hermes_ops."):
            place = f" in {module}.{step.tb_frame.f_code.co_name}, line {step.tb_lineno}"
        step = step.tb_next
    parts = [type(error).__name__ + place]
    if isinstance(error, OSError):
        parts += [str(part) for part in (error.strerror, error.filename) if part]
    elif isinstance(error, ImportError) and error.name:
        parts.append(error.name)
    return ": ".join(parts)


def _plain(value: object) -> object:
    """What JSON lacks, in the form that the controller turns back."""
    from binascii import b2a_base64

    from hermes_ops.model.secret import Secret

    if isinstance(value, Secret):
        return value.reveal()
    if isinstance(value, bytes):
        return b2a_base64(value, newline=False).decode()
    if isinstance(value, (set, frozenset)):
        return list(value)
    raise TypeError

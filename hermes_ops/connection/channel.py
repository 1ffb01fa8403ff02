"""Call functions of `hermes_ops.onhost` on a host, over one connection."""

import resource
import threading
from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeVar, TypeVarTuple, cast

from hermes_ops.connection import launch, wire
from hermes_ops.connection.alarm import alarm
from hermes_ops.connection.failure import failure, last_words, no_shell, reason_in
from hermes_ops.connection.pipes import Ended, Pipes, ProcessPipes
from hermes_ops.connection.target import Target
from hermes_ops.model.errors import HostError

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

REPLY_LIMIT = 64 * 1024 * 1024
_NOTHING = memoryview(b"")
_KEPT_OUTPUT = 4096
_OPEN_FILES = 10240  # the most that macOS grants


def connect(target: Target) -> "Channel":
    """Log in and start the program. To save a round trip, it is the first call that finds out
    whether that worked, and so raises for a missing Python or a refusal by sudo."""
    if target.kind == "http":
        raise no_shell(target.host)
    _allow_many_connections()
    target = target.entered
    command = launch.command(target)
    if target.kind == "local":
        return Channel(ProcessPipes(command), target)
    from hermes_ops.connection import ssh

    return Channel(ssh.start(target, launch.for_any_shell(command)), target)


class Channel:
    def __init__(self, pipes: Pipes, target: Target) -> None:
        self._pipes = pipes
        self._target = target
        self._turn = threading.Lock()
        self._modules: frozenset[str] = frozenset()
        self._unsent = _NOTHING
        self._received = bytearray()
        self._printed = b""  # the end of all output that is not ours, to explain a failure with
        self._started = False
        self._is_our_python = False
        self.is_closed = False
        self._broken: HostError | None = None

    def call(
        self,
        function: Callable[[*Arguments], Result],
        *arguments: *Arguments,
        timeout: float = 60.0,
        on_progress: Callable[[str], None] | None = None,
    ) -> Result:
        """Run `function` on the host. Calls take turns, and `timeout` counts from the start of this one's."""
        with self._turn:
            if self._broken:
                raise self._broken
            try:
                with alarm(timeout, self.close) as late:
                    self._await_start()
                    self._ask(function, arguments)
                    kind, body = self._answer(on_progress)
                if kind == "result":
                    return cast(Result, wire.validated(body, wire.return_type(function)))
                error = wire.error(body)
            except Ended as end:
                if not self._started:
                    self._note(bytes(self._received))  # a last line with no end
                error = self._give_up(self._too_late(timeout) if late.is_set() else self._why_ended(end))
            except wire.Nonsense as nonsense:
                detail = f"the host's reply to {function.__name__} is unusable: {nonsense}"
                error = self._give_up(failure("bad_reply", detail))
            except BaseException:
                self.close()  # The reply is still to come, and would be taken for the next call's.
                raise
            raise error

    def close(self) -> None:
        """Safe from any thread. The program on the host finishes the call in hand, then exits."""
        if not self.is_closed:
            self.is_closed = True
            self._pipes.close()

    def _await_start(self) -> None:
        if not self._started:
            kind, python = wire.message(next(self._lines()))
            if kind != "ready":
                raise wire.Nonsense("an answer before any question")
            self._started, self._printed, self._is_our_python = True, b"", python == launch.PYTHON

    def _ask(self, function: Callable[..., object], arguments: tuple[object, ...]) -> None:
        request, self._modules = wire.request(function, arguments, self._modules, self._is_our_python)
        self._unsent = memoryview(request)

    def _answer(self, on_progress: Callable[[str], None] | None) -> tuple[wire.Kind, object]:
        lines = self._lines()
        while True:
            kind, body = wire.message(next(lines))
            if kind != "progress":
                return kind, body
            if on_progress:
                on_progress(wire.validated(body, str))

    def _lines(self) -> Iterator[bytes]:
        """Our lines among the host's output, as they arrive."""
        allowed = REPLY_LIMIT
        searched = 0
        while not self.is_closed:
            while (end := self._received.find(b"\n", searched)) >= 0:
                line = bytes(self._received[: end + 1])
                del self._received[: end + 1]
                searched = 0
                if wire.is_ours(line):
                    yield line
                elif not self._started:
                    self._note(line)
            searched = len(self._received)
            sent, stdout, stderr = self._pipes.exchange(self._unsent)
            self._unsent = self._unsent[sent:] or _NOTHING  # an empty view would keep the whole request
            self._received += stdout
            self._note(stderr)
            allowed -= len(stdout) + len(stderr)
            if allowed < 0:
                raise wire.Nonsense(f"more than {REPLY_LIMIT >> 20} MB")
        raise Ended(lost=False)

    def _note(self, output: bytes) -> None:
        self._printed = (self._printed + output)[-_KEPT_OUTPUT:]

    def _give_up(self, error: HostError) -> HostError:
        self._broken = error
        self._received.clear()
        self.close()
        return error

    def _too_late(self, timeout: float) -> HostError:
        if self._started:
            return failure("timeout", f"the host did not answer within {timeout:g} s")
        printed = last_words(self._printed) or "no output"
        return failure("login_failed", f"the login did not start Python within {timeout:g} s: {printed}")

    def _why_ended(self, end: Ended) -> HostError:
        if self.is_closed:
            return failure("closed", "the connection was closed from this side")
        if end.lost and not self._started:  # as when a kept master outlives its host
            said = last_words(self._printed) or "the connection broke during the login"
            return failure(reason_in(self._printed.decode(errors="replace")), said)
        if end.lost:
            return failure("connection_lost", f"the connection broke. {last_words(self._printed)}".strip())
        if self._started:
            return failure("program_ended", f"the program on the host ended: {last_words(self._printed)}")
        return launch.why_not_started(self._printed, self._target.python, self._target.become)


@cache
def _allow_many_connections() -> None:
    """A laptop starts with room for 256 open files, and each host takes one or two."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))

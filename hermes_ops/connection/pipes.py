"""A running command's input and output, which is all that a kind of connection provides."""

import select
import socket
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, Protocol

CHUNK = 256 * 1024


class Traffic(NamedTuple):
    sent: int
    stdout: bytes
    stderr: bytes


class Ended(Exception):
    """There is no more output. `lost` says that the link broke, so the command may still be running."""

    def __init__(self, lost: bool) -> None:
        self.lost = lost


class Pipes(Protocol):
    def exchange(self, outgoing: memoryview) -> Traffic:
        """Wait, then write and read what can be. Both at once, or a talkative login would block us both."""

    def close(self) -> None:
        """Let go of the command without ending it. Wakes an `exchange` in another thread."""


class ProcessPipes:
    """A command on this machine, in a session of its own so that Ctrl-C does not reach it."""

    def __init__(self, command: list[str], environment: Mapping[str, str] | None = None) -> None:
        # Sockets, because one serves both directions, and another thread can shut it down safely.
        self._data, their_data = socket.socketpair()
        self._errors, their_errors = socket.socketpair()
        with their_data, their_errors:
            self.process = subprocess.Popen(
                command,
                stdin=their_data.fileno(),
                stdout=their_data.fileno(),
                stderr=their_errors.fileno(),
                env=environment,
                start_new_session=True,
            )
        self._data.setblocking(False)
        self._errors.setblocking(False)
        self._open = [self._data, self._errors]
        self._in_use = threading.Lock()

    def exchange(self, outgoing: memoryview) -> Traffic:
        with self._in_use:
            poll = select.poll()
            for stream in self._open:
                poll.register(
                    stream, select.POLLIN | (select.POLLOUT if outgoing and stream is self._data else 0)
                )
            # A job that a login script left behind can hold the streams open, so watch the process too.
            exited = self.process.poll() is not None
            if not self._open or (not poll.poll(0 if exited else 1000) and exited):
                raise Ended(self.link_broke())
            return Traffic(self._send(outgoing), self._receive(self._data), self._receive(self._errors))

    def link_broke(self) -> bool:
        return False

    def close(self) -> None:
        for stream in (self._data, self._errors):
            with suppress(OSError):
                stream.shutdown(socket.SHUT_RDWR)
        with self._in_use:
            self._open.clear()
            self._data.close()
            self._errors.close()
        threading.Thread(target=self.process.wait, daemon=True).start()

    def _send(self, outgoing: memoryview) -> int:
        try:
            return self._data.send(outgoing) if outgoing else 0
        except BlockingIOError:
            return 0
        except OSError:
            return len(outgoing)  # Nobody reads any more, and the output will say why.

    def _receive(self, stream: socket.socket) -> bytes:
        try:
            data = stream.recv(CHUNK)
        except BlockingIOError:
            return b""
        except OSError:
            data = b""
        if not data and stream in self._open:
            self._open.remove(stream)
        return data

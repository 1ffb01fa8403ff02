"""What each host is doing: redrawn in place on a terminal, and a line a step anywhere else."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

import click

from hermes_ops.model.result import HostResult
from hermes_ops.report import folding
from hermes_ops.report.style import inert, table

if TYPE_CHECKING:
    from rich.live import Live

# A run that is over sooner needs no display, nor the time that it takes to import one.
_DISPLAY_DELAY = 0.6
_MOST_ROWS = 15


class Display:
    def __init__(self, err: bool, hosts: int) -> None:
        self._err = err
        self._stream = sys.stderr if err else sys.stdout
        self._lock = threading.Lock()
        self._doing: dict[str, str] = {}
        self._finished: set[str] = set()
        self._shown = False
        self._live: Live | None = None
        self._delay = _DISPLAY_DELAY
        if hosts > folding.MANY and self._stream.isatty():
            import_module("rich.live")  # among many hosts' threads, this would take seconds
            self._delay = 0

    def step(self, host: str, doing: str) -> None:
        with self._lock:
            self._doing[host] = doing
            self._finished.discard(host)  # a caller, for one, can be called on again
            self._line(host, doing)

    def done(self, host: str, result: HostResult) -> None:
        with self._lock:
            self._doing.pop(host, None)
            self._finished.add(host)
            self._line(host, result.status)

    @contextmanager
    def following(self, hosts: list[str]) -> Iterator[None]:
        self._doing, self._finished = dict.fromkeys(hosts, "observing"), set()
        self._shown = True
        timer = threading.Timer(self._delay, self._draw)
        if self._stream.isatty():
            timer.start()
        try:
            yield
        finally:
            self._shown = False
            timer.cancel()
            if timer.is_alive():
                timer.join()
            if self._live:
                self._live.stop()
            if self._finished and not self._stream.isatty():
                click.echo(err=self._err)

    def _line(self, host: str, text: str) -> None:
        if self._shown and not self._stream.isatty():
            click.echo(inert(f"{host}: {text}"), err=self._err)

    def _draw(self) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("dots")

        def current() -> Spinner:
            with self._lock:
                doing = [[inert(host), inert(step)] for host, step in self._doing.items()]
                heading = f"{len(self._finished)} of {len(self._finished) + len(doing)} hosts done"
            rows = [f"  {row}" for row in table(folding.rows(doing))]
            spinner.update(text=Text("\n".join([heading, *rows[:_MOST_ROWS]])))
            return spinner

        self._live = Live(
            console=Console(file=self._stream),
            get_renderable=current,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()

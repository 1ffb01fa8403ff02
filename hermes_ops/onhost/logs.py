"""Reading gateway logs from where the last read ended."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from typing import NamedTuple

from hermes_ops.model.facts import Site
from hermes_ops.model.result import LogLine
from hermes_ops.onhost.home import open_home

_MOST_BYTES = 8 * 1024 * 1024
_BYTES_A_LINE = 1024  # generous, for how far back to start


class Cursor(NamedTuple):
    inode: int
    offset: int


class Page(NamedTuple):
    lines: list[LogLine]
    cursors: dict[str, Cursor]  # by profile


def read(site: Site, profile: str | None, count: int, cursors: dict[str, Cursor] | None) -> Page:
    """The last `count` lines of each profile's log, or with `cursors` all that is new."""
    home = open_home(site)
    page = Page([], {})
    for name in [profile] if profile else home.profiles():
        path = home.path(name, "logs", "gateway.log")
        with suppress(FileNotFoundError):
            if cursors is None:
                content, page.cursors[name] = _tail(path, count)
            else:
                content, page.cursors[name] = _since(path, cursors.get(name, Cursor(0, 0)))
            lines = _dated(name, home.mask(content.decode("utf-8", "replace"))) if content else []
            page.lines.extend(lines[max(len(lines) - count, 0) :] if cursors is None else lines)
    return page


def _tail(path: str, count: int) -> tuple[bytes, Cursor]:
    status = os.stat(path)
    start = max(status.st_size - min((count + 64) * _BYTES_A_LINE, _MOST_BYTES), 0)
    content, cursor = _whole_lines(path, start)
    return content.partition(b"\n")[2] if start else content, cursor


def _since(path: str, cursor: Cursor) -> tuple[bytes, Cursor]:
    status = os.stat(path)
    if status.st_ino == cursor.inode:
        return _whole_lines(path, cursor.offset if cursor.offset <= status.st_size else 0)
    rotated, missed = f"{path}.1", b""
    if os.path.exists(rotated) and os.stat(rotated).st_ino == cursor.inode:
        missed, _ = _whole_lines(rotated, cursor.offset)
    content, cursor = _whole_lines(path, 0)
    return missed + content, cursor


def _whole_lines(path: str, start: int) -> tuple[bytes, Cursor]:
    """Half a line could hold half a secret, which masking would not know."""
    with open(path, "rb") as file:
        file.seek(start)
        content = file.read(_MOST_BYTES)
        whole = content[: content.rfind(b"\n") + 1]
        consumed = len(content) if not whole and len(content) == _MOST_BYTES else len(whole)
        return whole, Cursor(os.fstat(file.fileno()).st_ino, start + consumed)


def _dated(profile: str, text: str) -> list[LogLine]:
    """Hermes logs in the host's own time zone. A line with no time continues the one before it."""
    lines, at = [], 0.0
    for line in text.split("\n")[:-1]:
        if found := re.match(r"(\d{4})-(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d),(\d{3})", line):
            year, month, day, hour, minute, second, millisecond = map(int, found.groups())
            at = time.mktime((year, month, day, hour, minute, second, 0, 0, -1)) + millisecond / 1000
        lines.append(LogLine(at, profile, line.removesuffix("\r")))
    return lines

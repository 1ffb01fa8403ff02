"""Colour, and keeping hosts' text from acting on a terminal."""

import os
import re
import shutil
import sys
import textwrap
from typing import Any

import click

_COLOURS = {
    "ok": "green",
    "pass": "green",
    "changed": "yellow",
    "warn": "yellow",
    "failed": "red",
    "fail": "red",
    "refused": "red",
    "unreachable": "red",
    "skipped": "cyan",
    "skip": "cyan",
}
# Control characters, and the marks that reverse or hide text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def paint(text: str, **style: Any) -> str:
    """click drops the colour again where the output is not a terminal."""
    return inert(text) if os.environ.get("NO_COLOR") or not style else click.style(inert(text), **style)


def status(word: str, width: int = 0) -> str:
    return paint(word, fg=_COLOURS.get(word)) + " " * (width - len(word))


def headings(*words: str) -> list[str]:
    return [paint(word, bold=True) for word in words]


def table(rows: list[list[str]]) -> list[str]:
    """Cells are painted already."""
    widths = [max(len(click.unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]
    padded = (
        [cell + " " * (width - len(click.unstyle(cell))) for cell, width in zip(row, widths, strict=True)]
        for row in rows
    )
    return ["  ".join(row).rstrip() for row in padded]


def fits(lines: list[str]) -> bool:
    """In a pipe everything does."""
    width = shutil.get_terminal_size().columns
    return not sys.stdout.isatty() or all(len(click.unstyle(line)) <= width for line in lines)


def wrapped(indent: str, text: str) -> list[str]:
    if not sys.stdout.isatty():
        return [indent + text]  # whole, for grep
    width = shutil.get_terminal_size().columns
    return textwrap.wrap(
        text,
        width,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )

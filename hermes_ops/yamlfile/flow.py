"""Replace values within a line, and add and remove entries of `[...]` and `{...}`."""

from __future__ import annotations

import re
from typing import Any

from hermes_ops.yamlfile import render
from hermes_ops.yamlfile.layout import Entry, Layout, Span
from hermes_ops.yamlfile.read import BREAKS
from hermes_ops.yamlfile.splices import Splices

_COMMA = re.compile(r"\s*,")
_SPACES = re.compile(r"[ \t]*")
_REST_OF_LINE = re.compile(rf"[ \t]*(,[ \t]*)?[{BREAKS}]")


def replace(splices: Splices, old: Span, value: Any, *, in_flow: bool = True) -> None:
    """Write a value in the place of another. Its anchor, its quotes and the comments in it stay."""
    text = splices.layout.text
    new = render.inline(value, in_flow=in_flow, quote=old.style if old.style in ("'", '"') else "")
    if old.anchor:
        new = f"&{old.anchor} {new}"
    # Quotes and brackets may touch a `:` or a comment, but a plain value may not.
    before = " " if old.start == old.end else ""
    after = " " if text[old.end] == "#" else ""
    _cut(splices, old.start, old.end, before + new + after)


def rearrange(splices: Splices, place: Span, kept: set[int], added: dict[int, Any]) -> None:
    """Remove the entries that are not `kept`, and put each of `added` after the entry of its index."""
    layout = splices.layout
    last_kept = max(kept)
    has_final_comma = _comma(layout, place.entries[-1]) is not None
    for index, entry in enumerate(place.entries):
        if index not in kept:
            _remove(splices, entry, is_trailing=index > last_kept)
            continue
        if index == 0 and -1 in added:
            gap = layout.newline + _margin(layout, entry.start) if _has_own_lines(layout, entry) else " "
            splices.put(
                entry.start, entry.start, "".join(f"{new},{gap}" for new in render.flow_entries(added[-1]))
            )
        new = render.flow_entries(added.get(index, []))
        _follow(splices, entry, new, ends_in_comma=has_final_comma or index < last_kept)


def _follow(splices: Splices, entry: Entry, new: list[str], ends_in_comma: bool) -> None:
    """Put new entries, if any, after one that stays, and get the commas right."""
    layout = splices.layout
    comma = _comma(layout, entry)
    if new and entry.end == entry.lead and layout.text[entry.end] != ",":
        splices.put(entry.end, entry.end, " ")  # a comma may not touch the `:` of an empty value
    if new and _has_own_lines(layout, entry):
        if comma is None:
            splices.put(entry.end, entry.end, ",")
        lines = [f"{_margin(layout, entry.start)}{text}," for text in new]
        if not ends_in_comma:
            lines[-1] = lines[-1].removesuffix(",")
        splices.insert_lines(layout.next_line(entry.end), lines)
        return
    splices.put(entry.end, entry.end, "".join(f", {text}" for text in new))
    if comma is not None and not ends_in_comma:
        _cut(splices, comma, comma + 1)


def _remove(splices: Splices, entry: Entry, is_trailing: bool) -> None:
    layout = splices.layout
    if _has_own_lines(layout, entry):
        splices.remove_lines(layout.line_start(entry.start), layout.next_line(entry.end))
        return
    start = entry.start
    if is_trailing and not layout.starts_line(start):
        while layout.text[start - 1] in " \t":
            start -= 1
    _cut(splices, start, entry.end)
    if (comma := _comma(layout, entry)) is not None:
        spaces = _SPACES.match(layout.text, comma + 1)
        assert spaces
        _cut(splices, comma, comma + 1 if is_trailing else spaces.end())


def _cut(splices: Splices, start: int, end: int, new: str = "") -> None:
    layout = splices.layout
    comments = layout.comments(start, end)
    if comments and layout.text[end] in BREAKS:
        new += "  " + (layout.newline + _margin(layout, start)).join(found.group() for found in comments)
    else:
        new += "".join(f"  {found.group()}{layout.newline}{_margin(layout, start)} " for found in comments)
    if not new and layout.text[end] == "#":
        new = " "
    splices.put(start, end, new)


def _comma(layout: Layout, entry: Entry) -> int | None:
    found = _COMMA.match(layout.syntax, entry.end)
    return found.end() - 1 if found else None


def _has_own_lines(layout: Layout, entry: Entry) -> bool:
    """Whether nothing else shares the lines of this entry and its comma."""
    rest = _REST_OF_LINE.match(layout.syntax, entry.end)
    if not rest or not layout.starts_line(entry.start):
        return False
    return bool(rest[1]) or _comma(layout, entry) is None


def _margin(layout: Layout, index: int) -> str:
    line = layout.syntax[layout.line_start(index) : index]
    return " " * (len(line) - len(line.lstrip()))

"""Replace, add and remove entries of collections that are laid out by indentation."""

from __future__ import annotations

from typing import Any

from hermes_ops.yamlfile import flow, render
from hermes_ops.yamlfile.layout import Entry, Span
from hermes_ops.yamlfile.splices import BlockScalarEnd, Splices


def replace(splices: Splices, parent: Span, entry: Entry, value: Any) -> None:
    """Give an entry a new value. Its anchor, its style and the comments in and beside it stay."""
    old = entry.value
    was_flow = old.style in ("[", "{") and old.entries
    if render.needs_lines(value) and not was_flow:
        _replace_with_collection(splices, parent, entry, value)
    elif old.is_block_scalar and (scalar := render.block_scalar(value, old.style, old.column)):
        closes = BlockScalarEnd(old.column, keeps_blank_lines=False, needs_newline=value.endswith("\n"))
        _replace_lines(splices, entry, *scalar, closes)
    elif old.style == "block" or old.is_block_scalar:
        _replace_lines(splices, entry, "" if value is None else render.inline(value), [])
    else:
        flow.replace(splices, old, value, in_flow=False)


def rearrange(splices: Splices, place: Span, kept: set[int], added: dict[int, Any]) -> None:
    """Remove the entries that are not `kept`, and put each of `added` after the entry of its index."""
    layout = splices.layout
    first = place.entries[0]
    if -1 in added:
        lines = render.block(added[-1], place.column, layout.indents)
        splices.put(first.start, first.start, layout.newline.join([*lines, " " * place.column]).lstrip(" "))

    moved_up = 0
    if 0 not in kept and not layout.starts_line(first.start):
        moved_up = _remove_beside_dash(splices, place, min(kept))
    for index, entry in enumerate(place.entries):
        if index not in kept and index >= moved_up:
            splices.remove_lines(layout.line_start(entry.start), layout.next_line(entry.end))
        if index in added:
            lines = render.block(added[index], place.column, layout.indents)
            splices.insert_lines(_below(splices, entry, place.column), lines)


def _remove_beside_dash(splices: Splices, place: Span, first_kept: int) -> int:
    """Remove leading entries, of which the first shares its line with a `-`. Returns how many."""
    layout = splices.layout
    first, successor = place.entries[0], place.entries[first_kept]
    if not layout.comments(first.start, successor.start):
        splices.put(first.start, successor.start, "")
        return first_kept
    splices.put(first.start, _end_of_code(splices, first.start), "")
    splices.remove_lines(layout.next_line(first.start), layout.next_line(first.end))
    return 1


def _replace_with_collection(splices: Splices, parent: Span, entry: Entry, value: Any) -> None:
    old, indents = entry.value, splices.layout.indents
    if entry.key is None and not old.anchor:
        first, *rest = render.block(value, parent.column + 2, indents)
        _replace_lines(splices, entry, first.lstrip(" "), rest)
        return
    column = parent.column + (indents.of(value) if entry.key else 2)
    if old.style == "block" and old.column > parent.column:
        column = old.column
    _replace_lines(splices, entry, "", render.block(value, column, indents))


def _replace_lines(
    splices: Splices, entry: Entry, head: str, lines: list[str], closes: BlockScalarEnd | None = None
) -> None:
    """Put `head` after the entry's `:` or `-`, and `lines` under it."""
    layout, old = splices.layout, entry.value
    assert entry.lead is not None
    words = [f"&{old.anchor}" if old.anchor else "", head]
    end = _end_of_code(splices, entry.lead)
    gap = " " if layout.text[end] == "#" else ""
    splices.put(entry.lead, end, "".join(f" {word}" for word in words if word) + gap)
    line_end = layout.line_end(entry.lead)
    splices.put(line_end, line_end, "".join(layout.newline + line for line in lines), closes)
    splices.remove_lines(layout.next_line(entry.lead), layout.next_line(old.end))


def _end_of_code(splices: Splices, index: int) -> int:
    """Where the line ends, before any spaces and comment."""
    layout = splices.layout
    return index + len(layout.syntax[index : layout.line_end(index)].rstrip())


def _below(splices: Splices, entry: Entry, column: int) -> int:
    """The start of the line after an entry and the comments that are indented under it."""
    layout = splices.layout
    index = layout.next_line(entry.end)
    while layout.text.startswith(" " * (column + 1), index):
        after = layout.next_line(index)
        if layout.syntax[index:after].strip() or not layout.comments(index, after):
            break
        index = after
    return index

"""Where each value, entry and comment of a YAML file stands in its text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml
from msgspec import Struct, field

from hermes_ops.yamlfile.read import BOM, BREAKS, LINE_BREAK, Constructor, compose
from hermes_ops.yamlfile.render import Indents

_COMMENT = re.compile(f"#[^{BREAKS}]*")
_ANCHOR_AND_TAG = re.compile(rf"(?:&[\w-]+|!<[^>]*>|![^\s,\[\]{{}}]*|\s|{_COMMENT.pattern})*")
_BLOCK_HEADER = re.compile(r"[|>][-+0-9]*")
_SPACE = " \t" + BREAKS


class Span(Struct):
    """One value as it is written. An alias is a place of its own, with the node of its anchor."""

    node: yaml.Node
    start: int  # at its anchor or tag, if it has one
    end: int
    anchor: str | None = None
    alias: str | None = None
    style: str = ""  # one of ' " | > [ {; "block"; "pair" for the item of [a: b]; "" if plain
    entries: list[Entry] = field(default_factory=list)
    column: int = 0  # of a block collection's entries, or of a block scalar's lines

    @property
    def is_block_scalar(self) -> bool:
        return self.style in ("|", ">")


class Entry(Struct):
    """A key with its value, or an item of a list."""

    start: int
    key: Span | None
    lead: int | None  # just after the `:` or `-` before the value, if there is one
    value: Span

    @property
    def end(self) -> int:
        return self.value.end


class Layout:
    """A file that parses. Positions count characters of `text`, as libyaml's marks do."""

    def __init__(self, source: str) -> None:
        text = source.removeprefix(BOM)
        ending = re.search(r"\r\n|\r|\n", text)
        self.newline = ending.group() if ending else "\n"
        self.lacks_final_newline = bool(text) and text[-1] not in BREAKS
        self.text = text + self.newline * self.lacks_final_newline
        self._constructor = Constructor()
        self._masked = list(self.text)
        self._masked_to = 0
        self._steps: dict[type, Counter[int]] = {yaml.MappingNode: Counter(), yaml.SequenceNode: Counter()}

        self.root = None
        if node := compose(source):
            self._events: Iterator[Any] = (
                e for e in yaml.parse(source, yaml.CSafeLoader) if not _is_framing(e)
            )
            self.root = self._place(node, -1)
            self.data(self.root)  # settles the tags of keys such as `=`
        self._blank_comments(len(self.text))
        # The text with comments blanked and scalars crossed out: only syntax is left to search, and
        # the lines of one scalar count as one.
        self.syntax = "".join(self._masked)
        mapping = _commonest(self._steps[yaml.MappingNode], 2)
        self.indents = Indents(mapping, _commonest(self._steps[yaml.SequenceNode], mapping))

    def data(self, place: Span) -> Any:
        return self._constructor.construct_object(place.node)

    def line_start(self, index: int) -> int:
        while index and self.syntax[index - 1] not in BREAKS:
            index -= 1
        return index

    def line_end(self, index: int) -> int:
        return self._next_break(index).start()

    def next_line(self, index: int) -> int:
        return self._next_break(index).end()

    def starts_line(self, index: int) -> bool:
        while index and self.syntax[index - 1] in " \t":
            index -= 1
        return not index or self.syntax[index - 1] in BREAKS

    def comments(self, start: int, end: int) -> list[re.Match[str]]:
        found = []
        while (start := self.text.find("#", start, end)) >= 0:
            if self.syntax[start] == " " and (comment := _COMMENT.match(self.text, start)):
                found.append(comment)
                start = comment.end()
            else:
                start += 1
        return found

    def block_header(self, place: Span) -> re.Match[str]:
        header = _BLOCK_HEADER.match(self.text, self._content_start(place))
        assert header
        return header

    def _next_break(self, index: int) -> re.Match[str]:
        found = LINE_BREAK.search(self.syntax, index)
        assert found, "the text ends in a line break"
        return found

    def _place(self, node: yaml.Node, outer_column: int) -> Span:
        """Follow the events beside the nodes: only they tell of anchors, and of where an alias stands."""
        event = next(self._events)
        place = Span(node, event.start_mark.index, event.end_mark.index)
        if isinstance(event, yaml.AliasEvent):
            place.alias = event.anchor
            return place
        place.anchor = event.anchor
        if isinstance(node, yaml.ScalarNode):
            place.style = event.style
            self._measure_scalar(place, outer_column)
            return place

        # The event of a block collection ends at its first entry, or, for a list that is not indented
        # under its key, just after the first `-`.
        column = event.end_mark.column
        if isinstance(node, yaml.SequenceNode) and not event.flow_style and self.text[place.end] != "-":
            column -= 1
        is_mapping = isinstance(node, yaml.MappingNode)
        place.style = ("{" if is_mapping else "[") if event.flow_style else "block"
        place.column = column
        for child in node.value:
            place.entries.append(self._pair(child, column) if is_mapping else self._item(child, column))
        closing = next(self._events)
        has_bracket = closing.end_mark.index > closing.start_mark.index and event.flow_style
        place.end = closing.end_mark.index if has_bracket else place.entries[-1].end
        if event.flow_style and not has_bracket:
            place.style = "pair"
        return place

    def _pair(self, nodes: tuple[yaml.Node, yaml.Node], column: int) -> Entry:
        key, value = (self._place(node, column) for node in nodes)
        question = self._after_indicator("?", key.start)
        lead = self._after_indicator(":", value.start)
        if lead is not None and lead <= key.end:
            lead = None
        if value.start == value.end:
            value.start = value.end = lead or key.end
        if value.style == "block":
            self._steps[type(value.node)][value.column - column] += 1
        return Entry(question - 1 if question else key.start, key, lead, value)

    def _item(self, node: yaml.Node, column: int) -> Entry:
        value = self._place(node, column)
        lead = self._after_indicator("-", value.start)
        return Entry(lead - 1 if lead else value.start, None, lead, value)

    def _after_indicator(self, indicator: str, index: int) -> int | None:
        """The end of `indicator`, if it is the last piece of syntax before `index`."""
        self._blank_comments(index)
        while index and self._masked[index - 1] in _SPACE:
            index -= 1
        return index if index and self._masked[index - 1] == indicator else None

    def _measure_scalar(self, place: Span, outer_column: int) -> None:
        if place.start == place.end:
            return
        start = self._content_start(place)
        if place.is_block_scalar:
            start = self._measure_block_scalar(place, outer_column)
        self._blank_comments(start)
        self._masked[start : place.end] = "x" * (place.end - start)
        self._masked_to = max(self._masked_to, place.end)

    def _measure_block_scalar(self, place: Span, outer_column: int) -> int:
        """Find its column, end it at the last line that counts, and return where its lines start."""
        header = self.block_header(place)
        breaks = list(LINE_BREAK.finditer(self.text, header.end(), place.end))
        starts = [found.end() for found in breaks]
        ends = [found.start() for found in breaks] + [place.end]
        lines = [(self.text[start:end], end) for start, end in zip(starts, ends[1:], strict=True)]
        if lines and not lines[-1][0]:
            lines.pop()
        first = next((line for line, _ in lines if line.strip(" ")), "")
        stated = header.group().strip("|>+-")
        found = 0 if stated else len(first) - len(first.lstrip(" "))
        place.column = found or max(outer_column, 0) + int(stated or 1)
        if "+" not in header.group():
            lines = [(line, end) for line, end in lines if len(line) > place.column and (first or stated)]
        place.end = lines[-1][1] if lines else header.end()
        return starts[0] if lines else place.end

    def _content_start(self, place: Span) -> int:
        properties = _ANCHOR_AND_TAG.match(self.text, place.start, place.end)
        assert properties
        return properties.end() if self.text[place.start] in "&!" else place.start

    def _blank_comments(self, end: int) -> None:
        """Between scalars, every `#` starts a comment."""
        for comment in _COMMENT.finditer(self.text, self._masked_to, end):
            self._masked[comment.start() : comment.end()] = " " * len(comment.group())
        self._masked_to = max(self._masked_to, end)


def _is_framing(event: yaml.Event) -> bool:
    return isinstance(event, yaml.StreamStartEvent | yaml.DocumentStartEvent)


def _commonest(steps: Counter[int], default: int) -> int:
    return steps.most_common(1)[0][0] if steps else default

"""Changes to a file's text, collected in the file's order and applied in one pass."""

from __future__ import annotations

import re
from typing import NamedTuple

from hermes_ops.yamlfile.layout import Layout
from hermes_ops.yamlfile.read import BREAKS, LINE_BREAK

_BLANK_LINES_AND_MARGIN = re.compile(rf"((?:[ \t]*[{BREAKS}])*)([ \t]*)")


class BlockScalarEnd(NamedTuple):
    """What a `|` or `>` string would swallow if an edit brought it near."""

    column: int  # lines indented this far
    keeps_blank_lines: bool
    needs_newline: bool


class _Splice(NamedTuple):
    start: int
    end: int
    text: str
    closes: BlockScalarEnd | None


class Splices:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._splices: list[_Splice] = []

    def put(self, start: int, end: int, text: str, closes: BlockScalarEnd | None = None) -> None:
        self._splices.append(_Splice(start, end, text, closes))

    def insert_lines(self, index: int, lines: list[str]) -> None:
        self.put(index, index, "".join(line + self.layout.newline for line in lines))

    def remove_lines(self, start: int, end: int) -> None:
        """Remove whole lines but for comments and blank lines."""
        layout = self.layout
        while start < end:
            after = layout.next_line(start)
            code = layout.syntax[start:after]
            if code.strip():
                comments = layout.comments(start, after)
                margin = len(code) - len(code.lstrip(" "))
                if comments:
                    self.put(start + margin, comments[0].start(), "")
                else:
                    self.put(start, after, "")
            start = after

    def changes_anything_after(self, index: int) -> bool:
        return any(splice.start > index and splice.text for splice in self._splices)

    def result(self) -> str:
        layout = self.layout
        # Each run of text but the first comes right after a block scalar.
        runs: list[tuple[BlockScalarEnd | None, list[str]]] = [(None, [])]
        done = 0
        for start, end, text, closes in sorted(self._splices, key=lambda splice: splice[:2]):
            runs[-1][1].extend((layout.text[done:start], text))
            done = end
            if closes:
                runs.append((closes, []))
        runs[-1][1].append(layout.text[done:])
        texts = [_kept_apart(scalar, "".join(pieces)) for scalar, pieces in runs]
        last_scalar = runs[-1][0]
        if layout.lacks_final_newline:
            ends_in_scalar = last_scalar and last_scalar.needs_newline and LINE_BREAK.fullmatch(texts[-1])
            if not ends_in_scalar:
                texts[-1] = re.sub(r"(\r\n|\r|\n)\Z", "", texts[-1])
        return "".join(texts)


def _kept_apart(scalar: BlockScalarEnd | None, following: str) -> str:
    """Trim the blank lines, and outdent the comment, that would become part of the scalar above."""
    if scalar is None:
        return following
    line_break = LINE_BREAK.search(following)
    assert line_break
    gap = _BLANK_LINES_AND_MARGIN.match(following, line_break.end())
    assert gap
    blank_lines, margin = gap.groups()
    if scalar.keeps_blank_lines:
        blank_lines = ""
    blank_lines = re.sub(rf"[ \t]{{{scalar.column + 1},}}| *\t[ \t]*", "", blank_lines)
    if following.startswith("#", gap.end()) and (len(margin) >= scalar.column or "\t" in margin):
        margin = ""
    return following[: gap.start()] + blank_lines + margin + following[gap.end() :]

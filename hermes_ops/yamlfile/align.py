"""Match the items of a list with those of its new version, so that unchanged ones keep their text."""

from __future__ import annotations

from difflib import SequenceMatcher
from typing import Any

from hermes_ops.yamlfile.read import same

MAX_SEARCHED = 1_000  # the search is not linear, so a longer changed stretch is matched by position


def aligned(old: list[Any], new: list[Any]) -> list[tuple[range, range]]:
    """Stretches of the old list, in order, each with the stretch of the new one that takes its place."""
    start, old_end, new_end = 0, len(old), len(new)
    while start < min(old_end, new_end) and same(old[start], new[start]):
        start += 1
    while start < min(old_end, new_end) and same(old[old_end - 1], new[new_end - 1]):
        old_end, new_end = old_end - 1, new_end - 1

    changed = [(range(start, old_end), range(start, new_end))]
    if start < min(old_end, new_end) and max(old_end, new_end) - start <= MAX_SEARCHED:
        matcher = SequenceMatcher(None, [*map(repr, old[start:old_end])], [*map(repr, new[start:new_end])])
        changed = [
            (range(start + i, start + j), range(start + k, start + m))
            for _, i, j, k, m in matcher.get_opcodes()
        ]
    return [(range(start), range(start)), *changed, (range(old_end, len(old)), range(new_end, len(new)))]

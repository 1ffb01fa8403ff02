"""A host's past applies."""

from __future__ import annotations

from typing import NamedTuple


class PastApply(NamedTuple):
    """All that one run changed on one host."""

    run: str  # the same on every host that took part
    at: str
    by: str
    commit: str | None
    changes: list[str]
    undoes: str | None = None  # the run that it rolled back

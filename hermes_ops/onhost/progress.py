"""Tell the controller what a long call is doing."""

from __future__ import annotations

from collections.abc import Callable

listeners: list[Callable[[str], None]] = []


def say(text: str) -> None:
    """Safe from any thread, and after the controller has gone."""
    for listener in listeners:
        listener(text)

"""A large fleet on a terminal: what many hosts have in common is shown once. Pipes and -v get every line."""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

import click

Thing = TypeVar("Thing", bound=Hashable)

MANY = 10  # hosts; up to this many are each shown in full
_MOST_NAMED = 3


def is_verbose() -> bool:
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get("verbose"))


def applies(count: int) -> bool:
    return count > MANY and sys.stdout.isatty() and not is_verbose()


def rows(each: list[list[str]], plural: str = "hosts") -> list[list[str]]:
    """Rows that differ only in their first cell become one. The rarest come last, where the eye is."""
    if not applies(len(each)):
        return each
    alike: dict[tuple[str, ...], list[list[str]]] = {}
    for row in each:
        alike.setdefault(tuple(row[1:]), []).append(row)
    return [
        row
        for rest, group in sorted(alike.items(), key=lambda item: -len(item[1]))
        for row in (group if len(group) <= MANY else [[f"{len(group)} {plural}", *rest]])
    ]


def sections(by_host: Mapping[str, Sequence[Thing]]) -> Iterable[tuple[str, Sequence[Thing]]]:
    """Under a heading that says which hosts have them: each host's own things, then those that many share."""
    if not applies(len(by_host)):
        return by_host.items()
    holders: dict[Thing, dict[str, None]] = {}
    for name, things in by_host.items():
        for thing in things:
            holders.setdefault(thing, {})[name] = None
    shared: dict[tuple[str, ...], list[Thing]] = {}
    for thing, names in holders.items():
        if len(names) > MANY:
            shared.setdefault(tuple(names), []).append(thing)
    own = [(name, [it for it in things if len(holders[it]) <= MANY]) for name, things in by_host.items()]
    return [*own, *((_heading(names, list(by_host)), things) for names, things in shared.items())]


def _heading(names: tuple[str, ...], everyone: list[str]) -> str:
    others = sorted(set(everyone).difference(names))
    if len(others) > _MOST_NAMED:
        return f"Each of {', '.join(names)}"
    return f"Each of {len(names)} hosts" + (f": all but {', '.join(others)}" if others else "")

"""A large fleet on a terminal: what many hosts have in common is shown once. Pipes and -v get every line."""

import sys
from collections import Counter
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
    """The commonest row comes first, once. The others keep their names, so that it stands for the rest."""
    if not applies(len(each)):
        return each
    common, count = Counter(tuple(row[1:]) for row in each).most_common(1)[0]
    if count <= MANY:
        return each
    return [[f"{count} {plural}", *common], *(row for row in each if tuple(row[1:]) != common)]


def sections(by_host: Mapping[str, Sequence[Thing]]) -> Iterable[tuple[str, Sequence[Thing]]]:
    """Under a heading that says which hosts have them: the things that many share, then each host's own."""
    if not applies(len(by_host)):
        return by_host.items()
    holders: dict[Thing, dict[str, None]] = {}
    for name, each in by_host.items():
        for thing in each:
            holders.setdefault(thing, {})[name] = None
    shared: dict[tuple[str, ...], list[Thing]] = {}
    for thing, names in holders.items():
        if len(names) > MANY:
            shared.setdefault(tuple(names), []).append(thing)
    found = [(_heading(names, list(by_host)), things) for names, things in shared.items()]
    for name, each in by_host.items():
        own = [thing for thing in each if len(holders[thing]) <= MANY]
        found.append((name if len(own) == len(each) else f"{name}, also", own))
    return found


def _heading(names: tuple[str, ...], everyone: list[str]) -> str:
    others = sorted(set(everyone).difference(names))
    if len(others) > _MOST_NAMED:
        return f"Each of {', '.join(names)}"
    return f"Each of {len(names)} hosts" + (f": all but {', '.join(others)}" if others else "")

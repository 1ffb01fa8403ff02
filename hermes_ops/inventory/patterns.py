"""Ansible's host patterns, as `--limit` takes them."""

import fnmatch
import re
from pathlib import Path

from hermes_ops.inventory.declared import Host, Inventory
from hermes_ops.inventory.files import read_text
from hermes_ops.inventory.mistakes import Mistakes, Near, Place, Unusable

_LIMIT = Place("--limit")
_TERM = re.compile(r"(?:[^\s:\[\]]|\[[^\]]*\])+")
_SUBSCRIPT = re.compile(r"(.+)\[(?:(-?[0-9]{1,9})|([0-9]{1,9}):([0-9]{0,9}))\]")


def select(inventory: Inventory, pattern: str | None, place: Place = _LIMIT) -> list[Host]:
    """The hosts that match, in the inventory's order. Raises InventoryError, at `place`, for none."""
    if pattern is None:
        return list(inventory.hosts.values())
    mistakes = Mistakes()
    chosen: set[str] = set()
    try:
        chosen = _evaluate(inventory, _terms(inventory, pattern))
        if not chosen:
            raise Unusable(_LIMIT, f"{pattern!r} matches no host.")
    except Unusable as unusable:
        mistakes.add(place if unusable.place is _LIMIT else unusable.place, unusable.message, unusable.near)
    mistakes.raise_any()
    return [host for name, host in inventory.hosts.items() if name in chosen]


def _terms(inventory: Inventory, pattern: str) -> list[str]:
    # Colons separate only where no comma does, and not inside a host's name (an IPv6 address).
    whole = "," in pattern or pattern.strip().lstrip("!&") in inventory.hosts
    terms = []
    for term in map(str.strip, pattern.split(",") if whole else _TERM.findall(pattern)):
        terms += read_text(Path(term[1:]), term[1:]).split("\n") if term.startswith("@") else [term]
    return [term.strip() for term in terms if term.strip()]


def _evaluate(inventory: Inventory, terms: list[str]) -> set[str]:
    """Union, then intersection, then exclusion, in whatever order they were written."""
    plain = [term for term in terms if term[0] not in "&!"]
    chosen = {name for term in plain for name in _matches(inventory, term)}
    if terms and not plain:
        chosen = set(inventory.hosts)
    for term in terms:
        if term[0] == "&":
            chosen.intersection_update(_matches(inventory, term[1:]))
        elif term[0] == "!":
            chosen.difference_update(_matches(inventory, term[1:]))
    return chosen


def _matches(inventory: Inventory, term: str) -> list[str]:
    if term.startswith("~"):
        try:
            return _matching(inventory, re.compile(term[1:]))
        except re.error as error:
            raise Unusable(_LIMIT, f"{term!r} is not a regular expression: {error}.") from None
    if not (match := _SUBSCRIPT.fullmatch(term)):
        return _named(inventory, term)
    hosts = _named(inventory, match[1])
    if match[2]:
        return hosts[int(match[2]) :][:1] if int(match[2]) >= -len(hosts) else []
    return hosts[int(match[3]) : int(match[4]) + 1 if match[4] else None]


def _named(inventory: Inventory, name: str) -> list[str]:
    if name in inventory.hosts:
        return [name]
    if name in inventory.groups:
        return list(inventory.groups[name])
    if re.search(r"[*?\[]", name):
        return _matching(inventory, re.compile(fnmatch.translate(name)))
    # Ansible only warns, but a mistyped `!prod` would then change the very hosts that it was to spare.
    names = [*inventory.hosts, *inventory.groups]
    raise Unusable(_LIMIT, f"no host or group is named {name!r}.", Near(name, names))


def _matching(inventory: Inventory, regex: re.Pattern[str]) -> list[str]:
    in_groups = [host for name, hosts in inventory.groups.items() if regex.match(name) for host in hosts]
    return list(dict.fromkeys([*in_groups, *filter(regex.match, inventory.hosts)]))

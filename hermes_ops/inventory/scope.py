"""The variables that one profile of one host sees."""

import re
from collections.abc import Iterator
from itertools import chain

from msgspec import Struct, field

from hermes_ops.inventory.mistakes import Place, Unusable
from hermes_ops.inventory.outside import Outside
from hermes_ops.inventory.values import Layers, Opaque, Value

ALL = "all"
OURS = "hermes"
CIRCULAR = "is defined in terms of itself. Break the circle."
_REFERENCE = re.compile(r"\{\{ *([A-Za-z_][\w.]*) *\}\}")

_MORE_THAN_TEXT = re.compile(r"\{[{%#]|\{\Z|\r")

Variables = dict[str, Value]


class Member(Struct):
    """A host as Ansible sees it. Variables are in order of rising precedence."""

    name: str
    place: Place
    groups: list[str] = field(default_factory=list)
    inherited: list[Variables] = field(default_factory=list)
    own: list[Variables] = field(default_factory=list)


class Scope:
    def __init__(self, host: Member, profile: str, outside: Outside) -> None:
        self.outside = outside
        self._given: dict[str, str | list[str]] = {
            "inventory_hostname": host.name,
            "inventory_hostname_short": host.name.partition(".")[0],
            "inventory_dir": str(outside.folder),
            "group_names": sorted(name for name in host.groups if name != ALL),
            "profile": profile,
        }
        self._variables = host.inherited + host.own

    def __contains__(self, name: object) -> bool:
        return name in self._given or any(name in variables for variables in self._variables)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(chain(self._given, *self._variables)))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def layers(self, name: str) -> Layers:
        """Ours is merged. Any other variable is replaced, as in Ansible."""
        if name in self._given:
            return [self._given_value(name, Place(""))]
        found = [variables[name] for variables in self._variables if name in variables]
        return found if name == OURS else found[-1:]

    def follow(self, value: Value) -> Value:
        """All that takes no Jinja. What a bare `{{ a.b }}` names stays as written, with its own line."""
        seen = {value}
        while named := self._named_by(value):
            if named in seen:
                raise Unusable(value.place, CIRCULAR)
            seen.add(value := named)
        if isinstance(value.data, Opaque):
            raise Unusable(value.place, value.data.why)
        return self._filled_in(value) if value.templated and type(value.data) is str else value

    def _filled_in(self, value: Value) -> Value:
        """Most templates only name their host or profile, which is not worth Jinja's 30 ms to import."""
        pieces = _REFERENCE.split(value.text)
        names = [self._given.get(name) for name in pieces[1::2]]
        if any(map(_MORE_THAN_TEXT.search, pieces[::2])) or not all(isinstance(name, str) for name in names):
            return value
        pieces[1::2] = names
        return Value(value.place, text := "".join(pieces), text)

    def _named_by(self, value: Value) -> Value | None:
        match = _REFERENCE.fullmatch(value.text) if value.templated else None
        if not match:
            return None
        name, *path = match[1].split(".")
        if name in self._given and not path:
            return self._given_value(name, value.place)
        found = next(iter(self.layers(name)), None) if name != OURS else None
        for key in path:
            found = found.data.get(key) if found and isinstance(found.data, dict) else None
        return found

    def _given_value(self, name: str, place: Place) -> Value:
        given = self._given[name]
        if isinstance(given, str):
            return Value(place, given, given)
        return Value(place, [Value(place, item, item) for item in given])

"""What our modules get for `typing` on a host, where nothing reads a type.

The real module, and the code that it compiles for each NamedTuple, would be a quarter of a host's work.
"""

from __future__ import annotations

from operator import itemgetter

TYPE_CHECKING = False


class _Hint:
    def __getitem__(self, _parameters: object) -> _Hint:
        return self


Any = ClassVar = IO = Iterator = Literal = Match = Optional = Pattern = Sequence = Union = _Hint()


class NamedTuple(tuple[object, ...]):
    _fields: tuple[str, ...]
    _field_defaults: dict[str, object]

    def __init_subclass__(cls) -> None:
        cls._fields = tuple(cls.__annotations__)
        cls._field_defaults = {name: vars(cls)[name] for name in cls._fields if name in vars(cls)}
        for position, name in enumerate(cls._fields):
            setattr(cls, name, property(itemgetter(position)))

    def __new__(cls, /, *values: object, **named: object) -> NamedTuple:
        if len(values) == len(cls._fields):
            return super().__new__(cls, values)
        given = {**cls._field_defaults, **dict(zip(cls._fields, values)), **named}
        return super().__new__(cls, [given[name] for name in cls._fields])

    def _asdict(self) -> dict[str, object]:
        return dict(zip(self._fields, self))

    def _replace(self, /, **changes: object) -> NamedTuple:
        return type(self)(**{**self._asdict(), **changes})


def __getattr__(name: str) -> object:
    """Any other name is the real one."""
    if name.startswith("__"):
        raise AttributeError(name)
    import importlib

    return getattr(importlib.import_module("typing"), name)

"""What our modules get for `typing` on a host, where nothing reads a type.

The real module, and its checking of each NamedTuple's fields, would cost more than observing the host.
"""

from __future__ import annotations

from collections import namedtuple

TYPE_CHECKING = False


class _Hint:
    def __getitem__(self, _parameters: object) -> _Hint:
        return self


Any = ClassVar = IO = Iterator = Literal = Match = Optional = Pattern = Sequence = Union = _Hint()


class _MakesTuples(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, object]) -> type:  # type: ignore[misc]
        if not bases:
            return super().__new__(cls, name, bases, body)
        fields = list(type(name, (), body).__annotations__)
        made = namedtuple(name, fields, defaults=[body[field] for field in fields if field in body])  # type: ignore[misc]
        for key in body.keys() - {*fields, "__classdictcell__"}:
            setattr(made, key, body[key])
        return made


class NamedTuple(metaclass=_MakesTuples):
    pass


def __getattr__(name: str) -> object:
    """Any other name is the real one."""
    if name.startswith("__"):
        raise AttributeError(name)
    import importlib

    return getattr(importlib.import_module("typing"), name)

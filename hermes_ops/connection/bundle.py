"""Which of our modules a call needs on a host, and their source."""

import marshal
import re
import zlib
from collections.abc import Iterable
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import CodeType

PACKAGES = ("hermes_ops", "dotenv")
_MODULE = rf"(?:{'|'.join(PACKAGES)})\b[\w.]*"
# A pattern, because parsing every module would cost more than the rest of a call.
_IMPORT = re.compile(rf"^[ \t]*(?:from ({_MODULE}) import (\([^)]*|.*)|import ({_MODULE}))", re.MULTILINE)
_MARSHAL_VERSION = 4  # read by every Python that a host may have


def closure(modules: Iterable[str]) -> frozenset[str]:
    """These modules, with all that they could import."""
    found: set[str] = set()
    waiting = list(modules)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += _needs(name)
    return frozenset(found)


@cache
def pack(modules: frozenset[str], compiled: bool) -> bytes:
    """Compressed, because a young TCP connection takes a round trip for each doubling of its data."""
    sources = {name: (_is_package(name), _bytecode(name) if compiled else source(name)) for name in modules}
    return zlib.compress(marshal.dumps(sources, _MARSHAL_VERSION), 5)


@cache
def source(name: str) -> bytes:
    if name == "dotenv":
        return b""  # Only its parser is wanted, and the package itself imports all the rest.
    return Path(str(_spec(name).origin)).read_bytes()


def _bytecode(name: str) -> CodeType | bytes:
    """Spares a host that has our own Python a third of its work."""
    loader = _spec(name).loader
    return (source(name) and isinstance(loader, SourceFileLoader) and loader.get_code(name)) or source(name)


@cache
def _needs(name: str) -> list[str]:
    parent = name.rpartition(".")[0]
    needs = [parent] if parent else []
    for origin, members, whole in _IMPORT.findall(source(name).decode()):
        needs.append(origin or whole)
        if origin and _is_package(origin):
            children = (f"{origin}.{member}" for member in re.findall(r"\w+", members))
            needs += filter(find_spec, children)
    return needs


def _is_package(name: str) -> bool:
    return _spec(name).submodule_search_locations is not None


@cache
def _spec(name: str) -> ModuleSpec:
    spec = find_spec(name)
    if spec is None:
        raise ModuleNotFoundError(name)
    return spec

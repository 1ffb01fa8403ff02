"""Which of our modules a call needs on a host, and their source."""

import marshal
import re
import zlib
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("hermes_ops", "dotenv")
_MODULE = rf"(?:{'|'.join(PACKAGES)})\b[\w.]*"
# A pattern, because parsing every module would cost more than the rest of a call.
_IMPORT = re.compile(rf"\n *(?:from ({_MODULE}) import (\([^)]*|.*)|import ({_MODULE}))")
_MARSHAL_VERSION = 4  # read by every Python that a host may have


@cache
def closure(modules: frozenset[str]) -> frozenset[str]:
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
    """Bytecode spares a host that has our own Python most of its work."""
    return marshal.dumps(
        {name: (_is_package(name), packed(name, compiled)) for name in modules}, _MARSHAL_VERSION
    )


@cache
def packed(name: str, compiled: bool) -> bytes:
    """Compressed, because a young TCP connection takes a round trip for each doubling of its data."""
    text, loader = _source(name), _spec(name).loader
    code = loader.get_code(name) if compiled and text and isinstance(loader, SourceFileLoader) else text
    return zlib.compress(marshal.dumps(code, _MARSHAL_VERSION), 1)


@cache
def _source(name: str) -> bytes:
    if name == "dotenv":
        return b""  # Only its parser is wanted, and the package itself imports all the rest.
    return Path(str(_spec(name).origin)).read_bytes()


@cache
def _needs(name: str) -> list[str]:
    parent = name.rpartition(".")[0]
    needs = [parent] if parent else []
    for origin, members, whole in _IMPORT.findall(_source(name).decode()):
        needs.append(origin or whole)
        if origin and _is_package(origin):
            children = (f"{origin}.{member}" for member in re.findall(r"\w+", members))
            needs += filter(find_spec, children)
    return needs


def _is_package(name: str) -> bool:
    return _spec(name).submodule_search_locations is not None


@cache
def _spec(name: str) -> ModuleSpec:
    # Asked the usual way, Python would import all of dotenv to find its parser.
    in_dotenv = name.startswith("dotenv.")
    spec = (
        PathFinder.find_spec(name, _spec("dotenv").submodule_search_locations)
        if in_dotenv
        else find_spec(name)
    )
    if spec is None:
        raise ModuleNotFoundError(name)
    return spec

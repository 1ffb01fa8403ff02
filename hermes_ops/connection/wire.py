"""What crosses a connection. The host trusts the controller's pickles; the controller trusts nothing."""

import io
import json
import pickle
import re
import threading
from collections.abc import Callable
from functools import cache
from types import FunctionType, SimpleNamespace
from typing import Any, Literal, get_type_hints

import msgspec

from hermes_ops.connection import bundle
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused, Skipped, Unreachable
from hermes_ops.model.secret import Secret
from hermes_ops.onhost import server

_OURS = f'["{server.TAG}",'.encode()
_ERRORS = {error.status: error for error in (HostError, Refused, Skipped, Unreachable)}

_packing = threading.Lock()
Kind = Literal["ready", "progress", "result", "error"]


class Nonsense(Exception):
    """A reply that is not what was asked for. Its text quotes no value."""


def request(
    function: Callable[..., object],
    arguments: tuple[object, ...],
    sent: frozenset[str],
    compiled: bool = False,
) -> tuple[bytes, frozenset[str]]:
    """A call behind the modules that the host lacks, and all the modules that it will then have.

    The first is led by the loop that reads them.
    """
    call = io.BytesIO()
    pickler = _ModuleNoter(call)
    pickler.dump((function, arguments))
    with _packing:  # so that one thread does it for all
        needed = bundle.closure(frozenset({*pickler.modules, server.__name__, server.LEAN_TYPING}))
        loop = b"" if sent else _frame(bundle.packed(server.__name__, compiled))
        modules = bundle.pack(needed - sent - {server.__name__}, compiled)
    return loop + _frame(modules) + _frame(call.getvalue()), sent | needed


def prepare(function: Callable[..., object]) -> None:
    """Pack its modules ahead of the first call, for a host that has our Python."""
    request(function, (), frozenset(), compiled=True)


def is_ours(line: bytes) -> bool:
    return line.startswith(_OURS)


def message(line: bytes) -> tuple[Kind, object]:
    try:
        # The standard parser, because msgspec's refuses the escapes that stand for undecodable bytes.
        parsed = json.loads(line)
    except (ValueError, RecursionError):
        raise Nonsense("not JSON") from None
    _, kind, body = validated(parsed, tuple[str, Kind, Any])
    return kind, body


def error(body: object) -> HostError:
    status, check = validated(body, tuple[Literal["failed", "refused", "skipped", "unreachable"], Check])
    return _ERRORS[status].of(check)


@cache
def return_type(function: Callable[..., object]) -> Any:
    # The return alone: a parameter's type may be imported only for type checking.
    returned = SimpleNamespace(__annotations__={"return": function.__annotations__["return"]})
    return get_type_hints(returned, function.__globals__)["return"]


def validated(body: object, expected: Any) -> Any:
    try:
        return msgspec.convert(body, expected, str_keys=True, dec_hook=_wrap_secret)
    except (ValueError, msgspec.ValidationError, RecursionError) as mismatch:
        place = re.search(r" - at `(\$[\[\]\d.]*)`\Z", str(mismatch))
        raise Nonsense(f"a wrong value at {place[1] if place else '$'}") from None


def _wrap_secret(expected: type, value: object) -> object:
    # msgspec refuses whatever comes back that is not of the expected type.
    return Secret(value) if expected is Secret and isinstance(value, str) else value


def _frame(data: bytes) -> bytes:
    return len(data).to_bytes(server.SIZE_BYTES, "big") + data


class _ModuleNoter(pickle.Pickler):
    """Notes which of our modules it takes to load the pickle."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=4)
        self.modules: set[str] = set()

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, type | FunctionType) and value.__module__.startswith(bundle.PACKAGES):
            self.modules.add(value.__module__)
        return NotImplemented

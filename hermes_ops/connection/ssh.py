"""Start a command over SSH, through whichever client suits the host."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from hermes_ops.connection import handshakes, identities, known_hosts, openssh, ssh_settings, tcp
from hermes_ops.connection.choice import SetUp, choose
from hermes_ops.connection.pipes import Pipes
from hermes_ops.connection.ssh_settings import Settings
from hermes_ops.connection.target import Target
from hermes_ops.model.errors import HostError

_LONGEST_HEAD_START = 0.2
_first_host, _first_is_decided = threading.Lock(), threading.Event()
_fabric_loader: list[threading.Thread] = []


def start(target: Target, command: str) -> Pipes:
    if target.kind == "ssh":
        return openssh.start(target, ssh_settings.resolve(target), command)
    insisted = target.kind == "paramiko"
    with _first_host_alone():
        settings = ssh_settings.resolve(target)
        by_fabric = choose(set_up := survey(settings), insisted) == "paramiko"
        if by_fabric:
            _start_loading_fabric()
    if by_fabric:
        try:
            return _through_fabric(set_up, command, target.timeout)
        except HostError as error:
            # Only the handshake can show that a server wants algorithms which paramiko lacks.
            if insisted or error.check.reason != "needs_openssh":
                raise
    return openssh.start(target, settings, command)


def survey(settings: Settings) -> SetUp:
    return SetUp(
        settings, ssh_settings.built_in(), known_hosts.known_keys(settings), identities.find(settings)
    )


def _through_fabric(set_up: SetUp, command: str, timeout: float) -> Pipes:
    with handshakes.turn(set_up.settings):
        link = tcp.dial(set_up.settings, timeout)
        from hermes_ops.connection import fabric_client

        return fabric_client.start(link, set_up, command, timeout)


def await_client() -> None:
    """Imports take turns on one core, and no login can begin before Fabric's is done."""
    if _first_host.locked():
        _first_is_decided.wait(_LONGEST_HEAD_START)
    for thread in _fabric_loader:
        thread.join()


@contextmanager
def _first_host_alone() -> Iterator[None]:
    """The sooner one host is found to need Fabric, the more of its import overlaps the others' `ssh -G`."""
    if not _first_host.acquire(blocking=False):
        _first_is_decided.wait(_LONGEST_HEAD_START)
    try:
        yield
    finally:
        _first_is_decided.set()


@cache
def _start_loading_fabric() -> None:
    thread = threading.Thread(target=_load_fabric)
    thread.start()
    _fabric_loader.append(thread)


def _load_fabric() -> None:
    """Fabric brings in unittest.mock, and with it asyncio, for a class that only its users' tests need."""
    stand_in: Any = SimpleNamespace(Mock=None)
    is_ours = sys.modules.setdefault("unittest.mock", stand_in) is stand_in
    try:
        import_module("hermes_ops.connection.fabric_client")
    finally:
        if is_ours:
            del sys.modules["unittest.mock"]

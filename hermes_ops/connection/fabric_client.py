"""The `paramiko` kind: a raw channel of a Fabric connection.

Fabric's reading of the SSH config, its host key policy and its order of keys are all replaced, since they
differ from OpenSSH's. Importing this module is slow.
"""

import logging
import socket
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache, partial
from typing import Any

import fabric  # type: ignore[import-untyped]
import paramiko
from paramiko.agent import AgentSSH
from paramiko.packet import Packetizer

from hermes_ops.connection.alarm import alarm
from hermes_ops.connection.choice import SetUp
from hermes_ops.connection.failure import Reason, failure, host_key_failure, last_words
from hermes_ops.connection.identities import agent_socket
from hermes_ops.connection.pipes import CHUNK, Ended, Traffic
from hermes_ops.connection.ssh_settings import address
from hermes_ops.connection.tcp import GREETING
from hermes_ops.model.errors import HostError

logging.getLogger("paramiko").addHandler(logging.NullHandler())
logging.getLogger("paramiko").propagate = False

_CONFIG = fabric.Config(lazy=True)  # reads no file
_BROKEN = (paramiko.SSHException, OSError, EOFError)
_ALGORITHM_LISTS = {
    "kex": "kexalgorithms",
    "ciphers": "ciphers",
    "digests": "macs",
    "key_types": "hostkeyalgorithms",
}


class _Connection(fabric.Connection):  # type: ignore[misc]
    # Fabric files any attribute that its class lacks in the configuration, which all threads share.
    inline_ssh_env = None


class _Greeted(Packetizer):
    """For a link on which the greeting has been sent."""

    def write_all(self, out: Any) -> None:
        if out != GREETING:
            super().write_all(out)


class SessionPipes:
    def __init__(self, connection: Any, link: socket.socket, command: str) -> None:
        self._connection = connection  # Its client closes the transport when it is collected.
        self._link = link
        self._session: paramiko.Channel = connection.create_session()
        self._session.exec_command(command)

    def exchange(self, outgoing: memoryview) -> Traffic:
        session = self._session
        sent = self._send(outgoing) if outgoing else 0
        # paramiko can wait on one stream only, so the other two are looked at in between.
        session.settimeout(0 if sent or session.recv_stderr_ready() else 0.002 if outgoing else 0.25)
        try:
            stdout = session.recv(CHUNK)
            finished = not stdout
        except TimeoutError:
            stdout, finished = b"", False
        stderr = session.recv_stderr(CHUNK) if session.recv_stderr_ready() else b""
        if finished and not stderr:
            raise Ended(lost=not session.eof_received)
        return Traffic(sent, stdout, stderr)

    def close(self) -> None:
        _cut(self._link)
        self._connection.close()
        self._link.close()

    def _send(self, outgoing: memoryview) -> int:
        try:
            return self._session.send(bytes(outgoing[:CHUNK])) if self._session.send_ready() else 0
        except _BROKEN:
            return len(outgoing)  # Nobody reads any more, and the output will say why.


def start(link: socket.socket, set_up: SetUp, command: str, timeout: float) -> SessionPipes:
    settings = set_up.settings
    connection = _Connection(
        "host",  # never dialled, and a real name would be parsed for a user and a port
        user=settings["user"],
        config=_CONFIG,
        forward_agent=False,
        connect_kwargs={
            "sock": link,
            "transport_factory": partial(_transport, set_up),
            "auth_strategy": _LogIn(set_up, timeout),
            **dict.fromkeys(("banner_timeout", "auth_timeout"), 2 * timeout),  # The alarm comes first.
        },
    )
    connection.client.set_missing_host_key_policy(_CheckHostKey(set_up))
    try:
        with alarm(timeout, partial(_cut, link)) as late:
            connection.open()
            return SessionPipes(connection, link, command)
    except Exception as error:  # paramiko passes on whatever a server's bytes made its parsers raise
        connection.client.close()
        link.close()
        if late.is_set():
            raise failure(
                "connect_timeout", f"{address(settings)}: no SSH login within {timeout:g} s"
            ) from None
        if isinstance(error, HostError):
            raise
        detail = f"{address(settings)}: {last_words(str(error).encode()) or 'the connection was closed'}"
        lacking = isinstance(error, paramiko.ssh_exception.IncompatiblePeer)
        raise failure("needs_openssh" if lacking else "ssh_failed", detail) from None


def _cut(link: socket.socket) -> None:
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)


def _transport(set_up: SetUp, link: socket.socket, **options: Any) -> paramiko.Transport:
    """One that uses only what the SSH config allows, and asks first for a type of host key that we know."""
    transport = paramiko.Transport(link, packetizer_class=_Greeted, **options)
    transport.local_version = GREETING.decode().rstrip()
    security = transport.get_security_options()
    for ours, keyword in _ALGORITHM_LISTS.items():
        allowed = set_up.settings[keyword].split(",")
        setattr(security, ours, [name for name in getattr(security, ours) if name in allowed])
    # Of the ciphers that paramiko has, only these check each packet outside Python.
    security.ciphers = sorted(security.ciphers, key=lambda name: "-gcm@" not in name)
    known = {key.type for key in set_up.known_keys if not key.marker}
    security.key_types = sorted(
        security.key_types, key=lambda name: ("ssh-rsa" if name.startswith("rsa-") else name) not in known
    )
    return transport


class _CheckHostKey(paramiko.MissingHostKeyPolicy):
    """Sees every host key, since the client is told of none."""

    def __init__(self, set_up: SetUp) -> None:
        self._set_up = set_up

    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        markers = {known.marker for known in self._set_up.known_keys if known.base64 == key.get_base64()}
        if "@revoked" in markers or "" not in markers:
            reason: Reason = "host_key_revoked" if "@revoked" in markers else "host_key_changed"
            raise host_key_failure(reason, address(self._set_up.settings), key.fingerprint)


class _LogIn:
    def __init__(self, set_up: SetUp, timeout: float) -> None:
        self._set_up = set_up
        self._timeout = timeout

    def authenticate(self, transport: paramiko.Transport) -> None:
        user = self._set_up.settings["user"]
        offered = 0
        with closing(self._keys()) as keys:  # type: ignore[type-var]
            for key in keys:
                offered += 1
                with suppress(*_BROKEN):
                    transport.auth_publickey(user, key)
                if transport.is_authenticated():
                    return
        # Last, where OpenSSH has it first: only Tailscale and its like take it, and it costs round trips.
        with suppress(*_BROKEN):
            transport.auth_none(user)
        if not transport.is_authenticated():
            detail = f"{address(self._set_up.settings)}: permission denied (keys offered: {offered})"
            raise failure("auth_failed", detail)

    def _keys(self) -> Iterator[paramiko.PKey]:
        plain = [identity for identity in self._set_up.identities if not identity.special]
        if wanted := [identity.agent_key for identity in plain if identity.agent_key]:
            with socket.socket(socket.AF_UNIX) as line, suppress(*_BROKEN):
                line.settimeout(self._timeout)
                line.connect(str(agent_socket(self._set_up.settings)))
                held = {key.get_base64(): key for key in _Agent(line).get_keys()}
                yield from (held[key] for key in wanted if key in held)
        yield from (_key_file(identity.path) for identity in plain if identity.path)


class _Agent(AgentSSH):
    """paramiko's own agent class knows only $SSH_AUTH_SOCK."""

    def __init__(self, line: socket.socket) -> None:
        super().__init__()
        self._connect(line)  # type: ignore[attr-defined]


@cache
def _key_file(path: str) -> paramiko.PKey:
    try:
        return paramiko.PKey.from_path(path)
    except (ValueError, *_BROKEN):
        raise failure("needs_openssh", f"paramiko cannot read the key {path}") from None

"""This host's addresses, and the sockets that a process holds."""

from __future__ import annotations

import _socket as socket  # the module around it spends a tenth of an observation on building enums
import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import closing, suppress

from hermes_ops.model.address import Address
from hermes_ops.onhost import account, files, processes
from hermes_ops.onhost.installation import USUAL_FOLDERS

_PROC_STATES = {"LISTEN": "0A", "ESTABLISHED": "01"}


def own_address(declared: str) -> str | None:
    """The IP address meant, if this host has it."""
    address = _tailscale_address() if declared == "tailscale" else declared
    if address is None or _bind_error(Address(address, 0)):
        return None
    return address


def _tailscale_address() -> str | None:
    program = account.which("tailscale", *USUAL_FOLDERS, "/Applications/Tailscale.app/Contents/MacOS")
    answer = account.run([program, "ip", "-4"], timeout=10).out.strip() if program else ""
    return answer if re.fullmatch(r"[0-9.]{7,15}", answer) else None


def is_busy(address: Address) -> bool:
    return _bind_error(address) == errno.EADDRINUSE


def _bind_error(address: Address) -> int | None:
    try:
        with closing(socket.socket(_family(address))) as trial:
            # As Hermes binds, so that the answer is the one that it would get.
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "darwin")
            trial.bind(address)
    except OSError as error:
        return error.errno
    return None


def _family(address: Address) -> int:
    return socket.AF_INET6 if ":" in address.host else socket.AF_INET


def sockets(pid: int, state: str = "LISTEN") -> list[Address]:
    """The local ends of a process's TCP sockets in one state."""
    if not processes.has_proc():
        return _from_lsof(pid, state)
    folder = f"{processes.PROC}/{pid}"
    links = {fd: processes.link(pid, f"fd/{fd}") or "" for fd in files.names_in(f"{folder}/fd")}
    held = {link: fd for fd, link in links.items() if link.startswith("socket:")}
    tables = {table for fd in held.values() for table in _tables_of(f"{folder}/fd/{fd}")}
    rows = (row.split() for table in sorted(tables) for row in _rows(f"{folder}/net/{table}"))
    return [
        _from_hex(row[1]) for row in rows if row[3] == _PROC_STATES[state] and f"socket:[{row[9]}]" in held
    ]


def _tables_of(descriptor: str) -> tuple[str, ...]:
    """Where a socket may be listed. To read a table, the kernel goes through every connection on the host."""
    try:
        protocol = os.getxattr(descriptor, "system.sockprotoname").rstrip(b"\0")
    except OSError:
        protocol = b""
    if protocol.startswith((b"UNIX", b"UDP", b"NETLINK")):
        return ()
    return {b"TCP": ("tcp",), b"TCPv6": ("tcp6",)}.get(protocol, ("tcp", "tcp6"))


def _rows(table: str) -> Iterator[str]:
    """One at a time, since on a busy host the table is larger than any file that we read whole."""
    with suppress(OSError), open(table) as rows:
        yield from rows


def _from_hex(text: str) -> Address:
    host, port = text.split(":")
    packed = b"".join(int(host[at : at + 8], 16).to_bytes(4, sys.byteorder) for at in range(0, len(host), 8))
    return Address(
        socket.inet_ntop(socket.AF_INET if len(packed) == 4 else socket.AF_INET6, packed), int(port, 16)
    )


def _from_lsof(pid: int, state: str) -> list[Address]:
    lsof = account.which("lsof", "/usr/sbin") or "lsof"
    listing = account.run([lsof, "-nP", "-a", "-p", str(pid), "-iTCP", f"-sTCP:{state}", "-Ftn"]).out
    found = re.findall(r"(?m)^t(IPv[46])\nn\[?([^\]\n>]*?)\]?:(\d+)(?:->.*)?$", listing)
    wildcard = {"IPv4": "0.0.0.0", "IPv6": "::"}
    return [Address(wildcard[family] if host == "*" else host, int(port)) for family, host, port in found]


def knock(address: Address, key: str) -> int | None:
    """The HTTP status with which a local API server answers a key, or None if it does not answer.

    Every run asks this, and importing an HTTP client would cost more than all the rest of the run.
    """
    request = f"GET /v1/models HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {key}\r\n\r\n"
    if not (key.isascii() and key.isprintable()):
        return 401
    try:
        with closing(socket.socket(_family(address))) as connection:
            connection.settimeout(10)
            connection.connect(address)
            connection.sendall(request.encode())
            status = re.match(rb"HTTP/1\.[01] (\d{3})", connection.recv(4096))
    except OSError:
        return None
    return int(status[1]) if status else None

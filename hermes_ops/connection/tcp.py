"""The socket under a Fabric connection."""

import socket
import sys
from contextlib import suppress

from hermes_ops.connection.failure import failure, reason_in
from hermes_ops.connection.ssh_settings import Settings, address

GREETING = b"SSH-2.0-HermesOps\r\n"
KEEPALIVE_SECONDS = 5
KEEPALIVE_COUNT = 3


def dial(settings: Settings, timeout: float) -> socket.socket:
    """Greets the server too, which then takes its turn while Fabric is still being imported."""
    try:
        link = socket.create_connection((settings["hostname"], int(settings["port"])), timeout)
    except (socket.gaierror, UnicodeError) as error:
        raise failure("unknown_name", f"cannot resolve {settings['hostname']}: {error}") from None
    except OSError as error:
        seen = error.strerror or f"timed out after {timeout:g} s"
        raise failure(reason_in(seen), f"{address(settings)}: {seen}") from None
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # saves 40 ms a login
    _keep_alive(link)
    with suppress(OSError):  # the login will meet it again, and say so
        link.sendall(GREETING)
    return link


def _keep_alive(link: socket.socket) -> None:
    """Left to the kernel, because paramiko's own messages expect no answer."""
    options = {socket.TCP_KEEPINTVL: KEEPALIVE_SECONDS, socket.TCP_KEEPCNT: KEEPALIVE_COUNT}
    if sys.platform == "darwin":
        options[socket.TCP_KEEPALIVE] = KEEPALIVE_SECONDS
    else:
        options[socket.TCP_KEEPIDLE] = KEEPALIVE_SECONDS
        options[socket.TCP_USER_TIMEOUT] = KEEPALIVE_SECONDS * (KEEPALIVE_COUNT + 1) * 1000
    link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option, value in options.items():
        link.setsockopt(socket.IPPROTO_TCP, option, value)

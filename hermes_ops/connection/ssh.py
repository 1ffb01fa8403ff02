"""Start a command over SSH, through whichever client suits the host."""

import threading
from functools import cache
from importlib import import_module

from hermes_ops.connection import handshakes, identities, openssh, ssh_settings, tcp
from hermes_ops.connection.choice import SetUp, choose
from hermes_ops.connection.pipes import Pipes
from hermes_ops.connection.ssh_settings import Settings
from hermes_ops.connection.target import Target
from hermes_ops.model.errors import HostError


def start(target: Target, command: str) -> Pipes:
    insisted = target.kind == "paramiko"
    if insisted:
        _start_loading_fabric()
    settings = ssh_settings.resolve(target)
    if target.kind != "ssh" and choose(set_up := survey(settings), insisted) == "paramiko":
        try:
            return _through_fabric(set_up, command, target.timeout)
        except HostError as error:
            # Only the handshake can show that a server wants algorithms which paramiko lacks.
            if insisted or error.check.reason != "needs_openssh":
                raise
    return openssh.start(target, settings, command)


def survey(settings: Settings) -> SetUp:
    return SetUp(
        settings, ssh_settings.built_in(), ssh_settings.known_keys(settings), identities.find(settings)
    )


def _through_fabric(set_up: SetUp, command: str, timeout: float) -> Pipes:
    _start_loading_fabric()
    with handshakes.turn(set_up.settings):
        link = tcp.dial(set_up.settings, timeout)
        from hermes_ops.connection import fabric_client

        return fabric_client.start(link, set_up, command, timeout)


@cache
def _start_loading_fabric() -> None:
    """The import takes longer than a login, so it runs while we wait for other things."""
    threading.Thread(target=import_module, args=["hermes_ops.connection.fabric_client"]).start()

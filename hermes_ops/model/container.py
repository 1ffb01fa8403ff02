"""A Docker container, as its engine describes it."""

from __future__ import annotations

from typing import NamedTuple

# Non-interactive logins have few of these on their PATH.
DOCKER_FOLDERS = ("/usr/local/bin", "/opt/homebrew/bin", "/snap/bin", "~/.docker/bin", "~/bin")


class Compose(NamedTuple):
    file: str
    service: str


class Published(NamedTuple):
    """A TCP port of the container, which Docker forwards to from the machine, past its input firewall."""

    port: int
    host: str  # 0.0.0.0 or :: for every address of the machine
    host_port: int


class Container(NamedTuple):
    id: str
    name: str
    state: str  # Docker's word: running, restarting, paused, exited, created or dead
    restarts: int  # by its restart policy, since it was last started by a command
    image: str  # the image's id
    image_name: str
    user: str
    home: str | None  # its HERMES_HOME
    mounts: dict[str, str]  # by the path inside, the path on the machine
    host_network: bool
    published: list[Published]
    restart_policy: str
    compose: Compose | None  # its file is Compose's own comma-separated list
    project: str | None

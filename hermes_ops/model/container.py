"""A Docker container, as its engine describes it."""

from __future__ import annotations

from typing import NamedTuple

# Non-interactive logins have few of these on their PATH.
DOCKER_FOLDERS = ("/usr/local/bin", "/opt/homebrew/bin", "/snap/bin", "~/.docker/bin", "~/bin")

# A variable that tells our program that it is in a container, or in a stand-in for one that is stopped.
INSIDE = "HERMES_OPS_CONTAINER"
RUNNING, STAND_IN = "running", "stand-in"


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
    image: str  # the image's id
    image_name: str
    runs_gateway: bool  # by its command
    user: str
    home: str | None  # its HERMES_HOME
    mounts: dict[str, str]  # by the path inside, the path on the machine
    host_network: bool
    published: list[Published]
    removes_itself: bool  # when it stops
    compose: Compose | None  # its file is Compose's own comma-separated list


class ContainerName(NamedTuple):
    """How the inventory names a container: by name, by its Compose service, or only by the home it mounts."""

    name: str | None
    compose: Compose | None
    home: str


class Engine(NamedTuple):
    """A host's container, and the machine around it."""

    container: Container
    home: str  # as the container sees it
    addresses: dict[str, str]  # of those asked about, the ones that the machine has, as IP addresses

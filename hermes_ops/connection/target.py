"""How to reach one host, as the inventory's `ansible_*` variables say."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

ConnectionKind = Literal["local", "paramiko", "ssh", "docker", "http"]


class Inside(Struct, frozen=True):
    """A container of the Docker engine on the machine that was logged in to."""

    name: str
    user: str | None = None
    stand_in: tuple[str, ...] = ()  # for a stopped one: `docker run`'s last arguments, to see its volumes


class Target(Struct, frozen=True):
    host: str
    kind: ConnectionKind | None = None  # None: whatever `ssh HOST` reaches
    user: str | None = None
    port: int | None = None
    key_file: str | None = None
    ssh_args: tuple[str, ...] = ()
    python: str | None = None
    become: str | None = None  # the account to switch to after logging in
    timeout: float = 10.0  # seconds to connect
    container: Inside | None = None  # where commands run, once logged in as `become`

    @property
    def engine(self) -> "Target":
        """The machine that runs this host's container."""
        if self.kind == "docker":
            return Target(self.host, "local")
        return replace(self, container=None)

    @property
    def entered(self) -> "Target":
        """The `docker` kind is the controller's own account, and then a container."""
        if self.kind != "docker":
            return self
        inside = self.container or Inside(self.host, self.user)
        return Target(self.host, "local", python=self.python, container=inside)

"""The way to a host's Hermes: one channel, and for a container a second one to the machine around it."""

import posixpath
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, TypeVarTuple

from msgspec.structs import replace

from hermes_ops.connection.channel import Channel, connect
from hermes_ops.connection.target import Inside, Target
from hermes_ops.model.container import Container, ContainerName, Engine
from hermes_ops.model.errors import HostError, Unreachable

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class Route:
    def __init__(self, target: Target, wanted: ContainerName | None, addresses: list[str]) -> None:
        self._declared = target
        self._wanted = wanted
        self._addresses = addresses
        self._engine: Engine | None = None
        self._channels: dict[Target, Channel] = {}
        self._lock = threading.RLock()

    @property
    def engine(self) -> Engine | None:
        """None, without connecting, for a host that has no container."""
        with self._lock:
            if self._wanted and not self._engine:
                from hermes_ops.onhost import docker

                self._engine = self.call_outside(docker.locate, self._wanted, self._addresses)
            return self._engine

    @property
    def container(self) -> Container | None:
        return self.engine.container if self.engine else None

    @property
    def target(self) -> Target:
        """Where Hermes's own commands run."""
        declared, engine = self._declared, self.engine
        if engine is None:
            return declared
        container = engine.container
        user = declared.user if declared.kind == "docker" else None
        if container.state == "running":
            return replace(declared, container=Inside(container.id, user))
        if container.state == "paused" or not is_on_volume(engine):
            verb = "unpause" if container.state == "paused" else "start"
            detail = f"The container {container.name} is {container.state}."
            raise Unreachable("docker", detail, f"Run `docker {verb} {container.name}`.", "not_running")
        stand_in = ("--network", "host" if container.host_network else "none", container.image)
        return replace(declared, container=Inside(container.id, user or container.user or None, stand_in))

    @property
    def is_broken(self) -> bool:
        return any(channel.is_closed for channel in self._channels.values())

    def channel(self) -> Channel:
        return self._open(self.target)

    def call_outside(
        self, function: Callable[[*Arguments], Result], *arguments: *Arguments, timeout: float = 300
    ) -> Result:
        """On the machine itself. For a host that has no container, that is where every call runs."""
        target = self._declared.engine if self._wanted else self._declared
        return self._open(target).call(function, *arguments, timeout=timeout)

    def find_container(self, home: str) -> bool:
        """Go on inside the container that has this home, though the inventory names none, if there is one."""
        from hermes_ops.onhost import docker

        wanted = ContainerName(None, None, home)
        with self._lock, suppress(HostError):
            self._engine, self._wanted = self.call_outside(docker.locate, wanted, self._addresses), wanted
        return self._engine is not None

    def look_again(self) -> None:
        """After the container was stopped, restarted or replaced."""
        with self._lock:
            self._engine = None
            for target in [target for target in self._channels if target.container]:
                self._channels.pop(target).close()

    def close(self) -> None:
        for channel in list(self._channels.values()):
            channel.close()

    def _open(self, target: Target) -> Channel:
        with self._lock:
            if target not in self._channels:
                self._channels[target] = connect(target)
            return self._channels[target]


def is_on_volume(engine: Engine) -> bool:
    """Whether the home can be reached while its container is stopped."""
    return any(f"{engine.home}/".startswith(posixpath.join(place, "")) for place in engine.container.mounts)

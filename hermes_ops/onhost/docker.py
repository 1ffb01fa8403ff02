"""The Docker engine of this machine, through its command.

For a host whose Hermes is in a container, `Session.call` runs inside it. What is here runs beside the engine,
through `session.route.call_outside`, and `session.route.container` is what `locate` saw.
"""

from __future__ import annotations

import json
import os
from typing import Any

from hermes_ops.model.container import DOCKER_FOLDERS, Compose, Container, ContainerName, Engine, Published
from hermes_ops.model.errors import HostError, Refused, Unreachable
from hermes_ops.model.facts import Site
from hermes_ops.onhost import account, network

LABEL = "com.docker.compose."
STOP_SECONDS = 90  # Docker's own 10 would cut a gateway's shutdown short


def executable() -> str | None:
    return account.which("docker", *DOCKER_FOLDERS)


def run(*arguments: str, timeout: float = 60, variables: dict[str, str] | None = None) -> str:
    """What `docker ARGUMENTS` printed. Raises HostError if it failed."""
    program = executable()
    if program is None:
        raise HostError("docker", "No `docker` command was found.", "Put it on the PATH.", "no_docker")
    engine = {name: value for name, value in os.environ.items() if name.startswith(("DOCKER_", "SSH_AUTH"))}
    env = {**(variables or {}), **account.environment(**engine)}
    done = account.run([program, *arguments], env=env, timeout=timeout, as_root=os.getuid() == 0)
    if done.code == 0:
        return done.out
    detail = f"`docker {' '.join(arguments)}` failed: {done.last_line[:300]}"
    said = done.err.lower()
    if "permission denied" in said and "docker.sock" in said:
        fix = f"Add {account.name()} to the docker group, or declare `user: root` to go through sudo."
        raise Refused("docker", detail, fix, "not_permitted")
    if "no such container" in said or "no such object" in said:
        raise Unreachable("docker", detail, "Check its name with `docker ps -a`.", "no_container")
    raise HostError("docker", detail, "Run that command there to see more.", "docker_failed")


def inspect(name: str) -> Container:
    return _describe(inspect_fully(name))


def inspect_fully(name: str) -> Any:
    """This holds the container's secrets, so it stays on the host."""
    return json.loads(run("inspect", "--type", "container", name))[0]


def restart(container: Container) -> None:
    """Starts a stopped one too."""
    run("restart", "-t", str(STOP_SECONDS), container.id, timeout=2 * STOP_SECONDS)


def stop(container: Container) -> None:
    run("stop", "-t", str(STOP_SECONDS), container.id, timeout=2 * STOP_SECONDS)


def locate(wanted: ContainerName, addresses: list[str]) -> Engine:
    """All that a run needs to know from outside."""
    container = find(wanted.name, wanted.compose, wanted.home)
    if wanted.home == Site().home:
        home = container.home or path_inside(container, wanted.home) or wanted.home
    else:
        home = path_inside(container, wanted.home) or wanted.home
    own = {declared: found for declared in addresses if (found := network.own_address(declared))}
    return Engine(container, home, own)


def containers(stopped_too: bool = False) -> list[Container]:
    ids = run("ps", "-q", *(["-a"] if stopped_too else [])).split()
    return (
        [_describe(each) for each in json.loads(run("inspect", "--type", "container", *ids))] if ids else []
    )


def find(name: str | None, compose: Compose | None, home: str) -> Container:
    """The container of that name, or of that Compose service, or else the one that mounts `home`."""
    if name:
        return inspect(name)
    everything = containers(stopped_too=True)
    if compose:
        wanted = f"the service {compose.service} of {compose.file}"
        found = [each for each in everything if _is_service(each, compose)]
    else:
        wanted = f"the home {home}"
        found = [each for each in everything if each.home and each.home == path_inside(each, home)]
        found = [each for each in found if each.runs_gateway] or found  # and not its dashboard
    found = [each for each in found if each.state == "running"] or found
    if len(found) == 1:
        return found[0]
    if found:
        detail = f"{' and '.join(each.name for each in found)} all have {wanted}."
        raise Refused("docker", detail, "Name the gateway's in gateway.container.", "many_containers")
    fix = "Create it, as with `docker compose up -d`, or name it in gateway.container."
    raise Unreachable("docker", f"No container has {wanted}.", fix, "no_container")


def path_inside(container: Container, path: str) -> str | None:
    """Where the container sees a path of this machine, if it does."""
    real = _real(path)
    for inside, source in container.mounts.items():
        relative = os.path.relpath(real, os.path.realpath(source))
        if relative.split("/")[0] != "..":
            return os.path.normpath(os.path.join(inside, relative))
    return None


def _real(path: str) -> str:
    return os.path.realpath(os.path.join(os.path.expanduser("~"), os.path.expanduser(path)))


def _is_service(container: Container, compose: Compose) -> bool:
    its = container.compose
    files = set(map(_real, its.file.split(","))) if its and its.service == compose.service else set()
    return files >= set(map(_real, compose.file.split(",")))


def _describe(said: dict[str, Any]) -> Container:
    config, host = said.get("Config") or {}, said.get("HostConfig") or {}
    labels = config.get("Labels") or {}
    service = labels.get(f"{LABEL}service") if labels.get(f"{LABEL}oneoff") != "True" else None
    # A stopped container has only what was asked for.
    ports = (said.get("NetworkSettings") or {}).get("Ports") or host.get("PortBindings") or {}
    return Container(
        id=said["Id"],
        name=said["Name"].lstrip("/"),
        state=said["State"]["Status"],
        image=said.get("Image", ""),
        image_name=config.get("Image", ""),
        runs_gateway="gateway" in (said.get("Args") or []),
        user=config.get("User", ""),
        home=dict(pair.partition("=")[::2] for pair in config.get("Env") or []).get("HERMES_HOME"),
        mounts={
            each["Destination"]: each["Source"] for each in said.get("Mounts") or [] if each.get("Source")
        },
        host_network=host.get("NetworkMode") == "host",
        published=[
            Published(
                int(port.partition("/")[0]), binding.get("HostIp") or "0.0.0.0", int(binding["HostPort"])
            )
            for port, bindings in ports.items()
            for binding in bindings or []
            if port.endswith("/tcp") and binding.get("HostPort", "").isdecimal()
        ],
        removes_itself=bool(host.get("AutoRemove")),
        compose=Compose(labels.get(f"{LABEL}project.config_files", ""), service) if service else None,
    )

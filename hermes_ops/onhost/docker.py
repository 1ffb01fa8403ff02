"""The Docker engine of this machine, through its command.

For a host whose Hermes is in a container, `Session.call` runs inside it. What is here runs beside the engine,
through `Session.call_outside`, and `Session.container` is what `find` saw.
"""

from __future__ import annotations

import json
import os
from typing import Any

from hermes_ops.model.container import DOCKER_FOLDERS, Compose, Container, Published
from hermes_ops.model.errors import HostError, Refused, Unreachable
from hermes_ops.onhost import account

_LABEL = "com.docker.compose."


def executable() -> str | None:
    return account.which("docker", *DOCKER_FOLDERS)


def run(*arguments: str, timeout: float = 60) -> str:
    """What `docker ARGUMENTS` printed. Raises HostError if it failed."""
    program = executable()
    if program is None:
        raise HostError("docker", "No `docker` command was found.", "Put it on the PATH.", "no_docker")
    engine = {name: value for name, value in os.environ.items() if name.startswith(("DOCKER_", "SSH_AUTH"))}
    done = account.run([program, *arguments], env=account.environment(**engine), timeout=timeout)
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
    return _describe(json.loads(run("inspect", "--type", "container", name))[0])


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
        found = [each for each in everything if path_inside(each, home)]
        found = [each for each in found if each.home == path_inside(each, home)] or found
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
    return bool(
        its and its.service == compose.service and _real(compose.file) in map(_real, its.file.split(","))
    )


def _describe(said: dict[str, Any]) -> Container:
    config, host = said.get("Config") or {}, said.get("HostConfig") or {}
    labels = config.get("Labels") or {}
    service = labels.get(f"{_LABEL}service") if labels.get(f"{_LABEL}oneoff") != "True" else None
    # A stopped container has only what was asked for.
    ports = (said.get("NetworkSettings") or {}).get("Ports") or host.get("PortBindings") or {}
    return Container(
        id=said["Id"],
        name=said["Name"].lstrip("/"),
        state=said["State"]["Status"],
        restarts=said.get("RestartCount", 0),
        image=said.get("Image", ""),
        image_name=config.get("Image", ""),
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
        restart_policy=(host.get("RestartPolicy") or {}).get("Name") or "no",
        compose=Compose(labels.get(f"{_LABEL}project.config_files", ""), service) if service else None,
        project=labels.get(f"{_LABEL}project"),
    )

"""Moving one Compose service to a newer image, and back. No other service, and no file, is touched."""

from __future__ import annotations

import json
import os
from typing import Any

from hermes_ops.model.container import Container
from hermes_ops.model.errors import Refused
from hermes_ops.onhost import docker

TIMEOUT = 1800
# They would steer Compose itself, or its `~`.
_NOT_CARRIED = ("HOME", "PATH", "HERMES_HOME", "DOCKER_", "COMPOSE_", "LD_")


def require_updatable(container: Container) -> None:
    _Service(container)


def pull(container: Container) -> str:
    """Fetch the image that the Compose file names, and return its id. The container runs on."""
    service = _Service(container)
    service.run("pull", "--quiet")
    return str(json.loads(docker.run("image", "inspect", service.image))[0]["Id"])


def recreate(container: Container) -> None:
    """Replace the container with one of the image that was pulled. That ends every program inside it."""
    _Service(container).up()


def go_back(before: Container) -> None:
    """Run the earlier image again. It gets its name back, so that a later `up` does not undo this."""
    service = _Service(docker.find(None, before.compose, ""))
    docker.run("tag", before.image, service.image)
    service.up()


class _Service:
    def __init__(self, container: Container) -> None:
        if container.compose is None:
            detail = (
                f"The container {container.name} was not made by Compose, so how to make it again is unknown."
            )
            fix = f"Run `docker pull {container.image_name}` and recreate it, or move it to a Compose file."
            raise Refused("update", detail, fix, "not_compose")
        config = docker.inspect_fully(container.id)["Config"]
        self._name = container.compose.service
        self._project = _project_options(config["Labels"])
        self._variables: dict[str, str] = {}
        declared = self._declared()
        if not declared.get("image"):
            detail = f"The service {self._name} is built here, so there is no image to pull."
            raise Refused(
                "update", detail, "Update its source, then `docker compose up -d --build`.", "built"
            )
        self.image: str = declared["image"]
        # As in `HERMES_UID=$(id -u) docker compose up`: only the container still has that value.
        now = dict(pair.partition("=")[::2] for pair in config["Env"])
        names = now.keys() & (declared.get("environment") or {}).keys()
        self._variables = {name: now[name] for name in names if not name.startswith(_NOT_CARRIED)}
        _require_same_home(container, self._declared())

    def _declared(self) -> Any:
        return json.loads(self.run("config", "--format", "json"))["services"][self._name]

    def up(self) -> None:
        self.run("up", "-d", "--no-deps", "--no-build", "--pull", "never", "-t", str(docker.STOP_SECONDS))

    def run(self, *arguments: str) -> str:
        command = ["compose", *self._project, *arguments, self._name]
        return docker.run(*command, timeout=TIMEOUT - 60, variables=self._variables)


def _project_options(labels: dict[str, str]) -> list[str]:
    """Compose notes on each container how it was called."""
    options = {
        "-p": "",
        "--project-directory": ".working_dir",
        "-f": ".config_files",
        "--env-file": ".environment_file",
    }
    return [
        word
        for option, suffix in options.items()
        for value in filter(None, labels.get(f"{docker.LABEL}project{suffix}", "").split(","))
        for word in (option, value)
    ]


def _require_same_home(container: Container, declared: dict[str, Any]) -> None:
    """A `~` or a variable in the file can mean something else for this account."""
    for volume in declared.get("volumes") or []:
        now = container.mounts.get(volume["target"])
        if volume["type"] == "bind" and now and os.path.realpath(volume["source"]) != os.path.realpath(now):
            detail = f"It would get {volume['source']} at {volume['target']}, and not {now}."
            fix = "Write that volume's full path in the Compose file, or recreate the container by hand."
            raise Refused("update", detail, fix, "other_volume")

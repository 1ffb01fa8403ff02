"""A throw-away fleet on this machine: real Hermes, in folders of its own, with an offline model."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import yaml

from hermes_ops.model.errors import Refused
from hermes_ops.model.facts import Supervision
from hermes_ops.onhost import processes
from hermes_ops.onhost.home import Home
from hermes_ops.onhost.supervisors.process import Detached
from hermes_ops.onhost.update.fresh import REQUIREMENT, hermes_python
from hermes_ops.shipped import INVENTORIES

RELEASE = "0.19.0"
_MODEL_PROCESS = "model.pid"


def cache() -> Path:
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or usual).expanduser() / "hermes-ops" / f"hermes-{RELEASE}"


def is_installed() -> bool:
    return (cache() / "installed").exists()


def install() -> None:
    if (python := hermes_python()) is None:
        raise Refused("demo", "Hermes needs a Python from 3.11 to 3.13.", "Put one on the PATH.")
    pip = [str(cache() / "bin/python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    for command in ([python, "-m", "venv", "--clear", str(cache())], [*pip, f"{REQUIREMENT}=={RELEASE}"]):
        if subprocess.run(command, stdout=sys.stderr).returncode:
            raise Refused("demo", "Hermes could not be installed.", "See the error above.")
    (cache() / "installed").touch()


class DemoFleet:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or Path(tempfile.mkdtemp(prefix="hermes-ops-demo-"))

    @property
    def is_one(self) -> bool:
        return (self.folder / _MODEL_PROCESS).is_file()

    def start(self) -> dict[str, str]:
        """Returns the environment to run hermes-ops in."""
        model = subprocess.Popen(
            [sys.executable, "-m", "hermes_ops.demo.model"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            text=True,
        )
        entry = processes.look_up(model.pid)
        (self.folder / _MODEL_PROCESS).write_text(f"{model.pid} {entry and entry.start}")
        assert model.stdout is not None
        url = model.stdout.readline().strip()
        with ExitStack() as stack:
            ports = [
                stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in "ab"
            ]
        variables = {"demo": {"hermes": str(cache() / "bin/hermes"), "model": url, "ports": ports}}
        (self.folder / "group_vars").mkdir()
        (self.folder / "group_vars/all.yml").write_text(yaml.safe_dump(variables))
        shutil.copy(INVENTORIES / "demo.yml", self.folder / "inventory.yml")
        # Hermes looks for updates and model lists. With the model as their proxy, those calls end there.
        proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), url.removesuffix("/v1"))
        proxies["no_proxy"] = "127.0.0.1,localhost"
        inherited = {name: value for name, value in os.environ.items() if not re.match("HERMES_|XDG_", name)}
        return {
            **inherited,
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            "HOME": str(self.folder),
        }

    def stop(self) -> None:
        for root in filter(Path.is_dir, self.folder.glob("homes/*")):
            home = Home(str(root), None)
            for profile in home.profiles():
                Detached(home, profile, Supervision("process")).stop()
        if self.is_one:
            pid, start = (self.folder / _MODEL_PROCESS).read_text().split()
            if (entry := processes.look_up(int(pid))) and str(entry.start) == start:
                os.kill(entry.pid, signal.SIGTERM)
        shutil.rmtree(self.folder)

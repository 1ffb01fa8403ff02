"""The job for pyinfra."""

from io import StringIO

import yaml
from pyinfra import host
from pyinfra.facts.files import FileContents
from pyinfra.facts.server import Command
from pyinfra.operations import files

for profile in host.data.profiles:
    folder = profile["folder"]
    current = yaml.safe_load("\n".join(host.get_fact(FileContents, f"{folder}/config.yaml")))
    wanted = current | {key: current.get(key, {}) | keys for key, keys in profile["config"].items()}
    if wanted != current:
        files.put(StringIO(yaml.safe_dump(wanted)), f"{folder}/config.yaml")
    for name, value in host.data.env.items():
        files.line(f"{folder}/.env", f"^{name}=.*", replace=f"{name}={value}")
    files.template("soul.j2", f"{folder}/SOUL.md", profile=profile["name"], inventory_hostname=host.name)

host.get_fact(Command, "kill -0 $(sed -E 's/.*\"pid\": *([0-9]+).*/\\1/' .hermes/gateway.pid)")

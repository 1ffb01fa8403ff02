"""A `local` host in a temporary folder, for everything that needs files and no running Hermes."""

import yaml
from click.testing import CliRunner

from hermes_ops.cli.group import main
from tests.lab.account import Run


class LocalHost:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / ".hermes"
        self.home.mkdir(mode=0o700)
        self.write("../.local/bin/hermes", "#!/bin/sh\nexit 99\n").chmod(0o755)  # only ever looked for
        self.declare()

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.home / name).read_bytes().decode()

    def declare(self, **hermes):
        inventory = {"all": {"hosts": {"box": {"ansible_connection": "local", "hermes": hermes}}}}
        (self.folder / "inventory.yml").write_text(yaml.safe_dump(inventory, sort_keys=False))

    def ops(self, *arguments):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        return Run(result.exit_code, result.stdout, result.stderr)

    def apply(self, **hermes):
        """Declare this and apply it. Returns the host's part of the JSON."""
        self.declare(**hermes)
        return self.ops("apply", "--json").json["hosts"]["box"]

    def converge(self, **hermes):
        """An apply that has to work, and leave nothing for the next."""
        result = self.apply(**hermes)
        assert result["status"] in ("ok", "changed"), result
        assert self.apply(**hermes)["status"] == "ok"
        return result


def failures(result):
    return [check for check in result["checks"] if check["status"] == "fail"]


def reasons(result):
    return [check["reason"] for check in result["checks"] if check["status"] in ("warn", "fail")]


def changes(result):
    return [(change["action"], change["resource"], change["name"]) for change in result["changes"]]

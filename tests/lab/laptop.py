"""The controller's machine."""

import sys
from pathlib import Path

from tests.lab.agent import Agent

CHECKOUT = Path(__file__).parents[2]


def project_folders():
    """The project and its Python, at their real paths. A folder covers those inside it."""
    folders = {CHECKOUT, Path(sys.prefix), Path(sys.base_prefix)} - {Path("/usr")}
    return {folder: folder for folder in folders if folders.isdisjoint(folder.parents)}


class Laptop(Agent):
    def __init__(self, machine):
        super().__init__(machine, "me")
        self.run("mkdir -m 700 .ssh && mkdir fleet && ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519")
        self.cwd = f"{self.home}/fleet"
        self.public_key = self.read(".ssh/id_ed25519.pub")

    def learn(self, host):
        """Make `ssh NAME` reach the host, with its key known."""
        entry = f"Host {host.name}\n    HostName {host.address}\n    User {host.user}\n"
        self.write(".ssh/config", entry, append=True)
        self.write(".ssh/known_hosts", f"{host.name},{host.address} {host.host_key}\n", append=True)
        self.write("/etc/hosts", f"{host.address} {host.name}\n", append=True, root=True)

    def python(self, code, **options):
        return self.run([sys.executable, "-c", code], **options)

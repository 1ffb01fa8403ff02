"""A laptop and its hosts, on a network of their own."""

import sys
from functools import cached_property
from pathlib import Path

import yaml

from tests.lab import installs
from tests.lab.account import finish
from tests.lab.host import Host
from tests.lab.laptop import Laptop, project_folders
from tests.lab.machine import Machine
from tests.lab.network import Network

LATEST = installs.VERSIONS[0]


class Lab:
    def __init__(self, laptop_folders=None):
        self._laptop_folders = laptop_folders or {}
        self._network = Network()
        self._machines = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for machine in self._machines:
            machine.power_off()
        for machine in self._machines:
            machine.stop()
        self._network.close()

    @cached_property
    def laptop(self):
        folders = project_folders() | {installs.cached_venv(LATEST): installs.VENV} | self._laptop_folders
        laptop = Laptop(self._machine("laptop", folders))
        laptop.link_hermes()
        return laptop

    def host(
        self,
        name,
        *,
        user="ops",
        hermes=LATEST,
        private_install=False,
        systemd=False,
        sshd_config="",
        folders=None,
        **account,
    ):
        """Start a host. `account` takes `shell`, `noisy` and `sudo`."""
        login_key = self.laptop.public_key
        folders = (folders or {}) | ({installs.cached_venv(hermes): installs.VENV} if hermes else {})
        if private_install:
            folders |= {installs.cached_wheelhouse(): installs.WHEELHOUSE, installs.UV.parent: "/opt/uv"}
        machine = self._machine(name, folders, system_manager=systemd == "system")
        host = Host(machine, self._network, login_key, user, sshd_config, **account)
        if hermes:
            host.link_hermes()
        if private_install:
            host.own_hermes()
        if systemd == "system":
            host.wait_for_systemd("--system")
        if systemd:
            host.start_systemd()
        self.laptop.learn(host)
        return host

    def _machine(self, name, folders, system_manager=False):
        machine = Machine(name, next(self._network.free_addresses), folders, system_manager)
        self._machines.append(machine)
        self._network.join(machine)
        return machine

    def inventory(self, inventory):
        """Write inventory.yml, from YAML text or from data, in the laptop's working folder."""
        text = inventory if isinstance(inventory, str) else yaml.safe_dump(inventory, sort_keys=False)
        self.laptop.write(f"{self.laptop.cwd}/inventory.yml", text)

    def start_ops(self, *arguments, **options):
        return self.laptop.spawn([Path(sys.prefix, "bin/hermes-ops"), *arguments], **options)

    def ops(self, *arguments, input=None, **options):
        return finish(self.start_ops(*arguments, **options), input)

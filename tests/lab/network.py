"""The lab's network: a bridge in a namespace of its own, joined to nothing else."""

import ipaddress
import subprocess

from tests.lab.machine import namespace_of, start_keeper
from tests.lab.needs import program

SUBNET = ipaddress.ip_network("10.77.0.0/16")


class Network:
    def __init__(self):
        self.free_addresses = map(str, SUBNET.hosts())
        self._keeper, self._pid = start_keeper("unshare", "--net", "sh", "-c", "echo ready $$; read -r _")
        _ip(self._pid, "link add switch up type bridge")

    def join(self, machine):
        port = f"port{machine.pid}"
        # No link-local IPv6 addresses: each would announce itself to every other machine.
        _ip(
            self._pid,
            f"link add {port} type veth peer name eth0 netns {machine.pid}",
            f"link set {port} addrgenmode none",
            f"link set {port} master switch up",
        )
        _ip(
            machine.pid,
            f"address add {machine.address}/{SUBNET.prefixlen} dev eth0",
            "link set eth0 addrgenmode none",
            "link set eth0 up",
            "link set lo up",
        )

    def set_plugged(self, machine, plugged):
        _ip(self._pid, f"link set port{machine.pid} {'master switch' if plugged else 'nomaster'}")

    def close(self):
        self._keeper.stdin.close()
        self._keeper.wait()


def _ip(pid, *commands):
    with namespace_of(pid, "net"):
        subprocess.run([program("ip"), "-batch", "-"], input="\n".join(commands), text=True, check=True)

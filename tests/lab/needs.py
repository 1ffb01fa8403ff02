"""What the lab needs of the real machine.

Run as a script, it prints the Debian packages that are missing; .ci/run installs them.
"""

import os
import shutil
import sys
from pathlib import Path

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
PACKAGE_OF_PROGRAM = {
    "dbus-daemon": "dbus",
    "fish": "fish",
    "git": "git",
    "ip": "iproute2",
    "lsof": "lsof",
    "nft": "nftables",
    "nsenter": "util-linux",
    "ps": "procps",
    "python3": "python3",
    "chromium": "chromium",
    "s6-svscan": "s6",
    "ssh": "openssh-client",
    "sshd": "openssh-server",
    "sudo": "sudo",
    "systemctl": "systemd",
    "tcsh": "tcsh",
    "ufw": "ufw",
    "zsh": "zsh",
}


def program(name):
    return shutil.which(name, path=SYSTEM_PATH)


def missing_packages():
    return [package for name, package in PACKAGE_OF_PROGRAM.items() if not program(name)]


def cgroup_tree():
    mounts = (line.split() for line in Path("/proc/mounts").read_text().splitlines())
    return next((Path(place) for _, place, kind, *_ in mounts if kind == "cgroup2"), None)


def unmet_need():
    """Why no lab can start here, or None."""
    if sys.platform != "linux":
        return "the lab needs Linux"
    if os.geteuid() != 0:
        return "the lab needs root"
    if packages := missing_packages():
        return f"the lab needs more programs: apt-get install {' '.join(packages)}"
    if not (tree := cgroup_tree()) or not os.access(tree, os.W_OK):
        return "the lab needs a writable cgroup2 tree (in a container: --privileged)"
    return None


if __name__ == "__main__":
    print(*missing_packages())

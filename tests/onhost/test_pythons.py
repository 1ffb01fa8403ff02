"""The program on hosts, under the oldest and the newest Python, and without /proc."""

import os
import socket

import pytest

from hermes_ops.model.address import Address
from hermes_ops.onhost import network, processes
from tests.doubles.hermes import NewerHermes
from tests.fleets import by_process, fleet
from tests.lab import installs


@pytest.mark.parametrize("version", ["3.9", "3.14"])
def test_every_operation_runs_on_a_host_with_this_python(lab, version):
    if (folder := installs.cached_python(version)) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "other Pythons come through micromamba"
        )
    vps = NewerHermes(lab.host("vps", hermes=None, sudo=True, systemd=True, folders={folder: "/opt/python"}))
    vps.publish("0.21.0")
    lab.laptop.write("fleet/skills/a/SKILL.md", "Steps.")
    routines = {"r": {"schedule": "0 8 * * *", "prompt": "Go."}}
    bot = {"create": {"clone": "default"}, "peers": ["vps"], "bot": True}
    declared = by_process(
        vps.host,
        gateway={},
        api_server={"enabled": True},
        skills=["a"],
        routines=routines,
        profiles={"bot": bot},
    )
    lab.inventory(fleet(vps={"ansible_python_interpreter": "/opt/python/bin/python", **declared}))

    for command in (
        *(
            "import -i inventory.yml -o new.yml",
            "preflight",
            "apply",
            "status",
            "probe",
            "dm vps hi",
            "audit",
            "routines list",
            "logs",
            "exec -- --version",
        ),
        *("backup", "rotate", "update", "restore", "history", "rollback --check"),
    ):
        run = lab.ops(*command.split())
        assert run.code == 0, (command, run)


@pytest.mark.lab  # for lsof
def test_without_proc_ps_and_lsof_tell_the_same(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setattr(processes, "PROC", "/no-proc")

        entry = processes.look_up(os.getpid())

        assert (entry.parent, processes.is_alive(entry)) == (os.getppid(), True)
        assert Address(*listener.getsockname()) in network.sockets(os.getpid())


def test_a_python_that_only_root_can_read_plans_for_another_account(lab):
    vps = lab.host("vps")
    vps.configure_hermes()
    vps.run(
        "chmod 700 /root; mkdir -p /root/.ssh /root/bin /root/lib; python=$(readlink -f /usr/bin/python3);"
        "cp $python /root/bin/python3; cp -r /usr/lib/$(basename $python) /root/lib;"
        "cp /home/ops/.ssh/authorized_keys /root/.ssh",
        root=True,
    )
    as_root = {"ansible_user": "root", "ansible_python_interpreter": "/root/bin/python3"}
    lab.inventory({"all": {"hosts": {"vps": {**as_root, "hermes": {"user": "ops"}}}}})

    run = lab.ops("plan")

    assert run.code == 0, run

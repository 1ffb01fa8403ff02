"""The job as each tool's own users would write it. Each function writes its files and returns a command."""

import sys
from pathlib import Path

import yaml

from benchmarks.apply import job
from tests.lab.installs import ANSIBLE

HERE = Path(__file__).parent
PEERS = "/opt/peers"  # where the laptop sees their venv
PEER_RELEASES = ("pyinfra==3.10.0", ANSIBLE, "mitogen==0.3.54")

ANSIBLE_CFG = """\
[defaults]
forks = 100
gathering = explicit
interpreter_python = /usr/bin/python3
strategy = {strategy}
strategy_plugins = {plugins}
[ssh_connection]
pipelining = true
ssh_args = -C -o ControlMaster=auto -o ControlPersist=30m
"""


def hermes_ops(laptop, hosts, mode, kept):
    profiles = {name: {} for name in job.PROFILES if name != "default"}
    hermes = {
        "profile_defaults": {
            "config": job.config(None, mode),
            "env": job.ENV,
            "soul": {"template": "soul.j2"},
        },
        "config": job.config("default", mode),
        "gateway": {"state": "running"},
        "profiles": profiles,
    }
    variables = {"hermes": hermes} | ({"ansible_connection": "ssh"} if kept else {})
    _write(laptop, "inventory.yml", {"all": {"vars": variables, "hosts": dict.fromkeys(hosts)}})
    return [Path(sys.prefix, "bin/hermes-ops"), "apply", "-i", "inventory.yml", "--yes"]


def pyinfra(laptop, hosts, mode, kept):
    _write(laptop, "hosts.py", f"fleet = ({hosts!r}, {_variables(mode)!r})\n")
    _write(laptop, "deploy.py", (HERE / "pyinfra_deploy.py").read_text())
    return [f"{PEERS}/bin/pyinfra", "-y", "--parallel", "100", "hosts.py", "deploy.py"]


def ansible(laptop, hosts, mode, kept, strategy="free"):
    plugins = laptop.run(f"echo {PEERS}/lib/*/site-packages/ansible_mitogen/plugins/strategy").stdout.strip()
    _write(laptop, "ansible.cfg", ANSIBLE_CFG.format(strategy=strategy, plugins=plugins))
    _write(laptop, "hosts.yml", {"all": {"vars": _variables(mode), "hosts": dict.fromkeys(hosts)}})
    _write(laptop, "site.yml", (HERE / "ansible_site.yml").read_text())
    return [f"{PEERS}/bin/ansible-playbook", "-i", "hosts.yml", "site.yml"]


def ansible_logins(laptop, hosts):
    ansible(laptop, hosts, job.MODES[0], kept=True)
    return [f"{PEERS}/bin/ansible", "-i", "hosts.yml", "all", "-m", "raw", "-a", "true"]


def mitogen(laptop, hosts, mode, kept):
    return ansible(laptop, hosts, mode, kept, strategy="mitogen_free")


def floor(laptop, hosts, mode, kept):
    return [sys.executable, HERE / "floor.py", "kept" if kept else "cold", *hosts]


TOOLS = {"hermes-ops": hermes_ops, "pyinfra": pyinfra, "ansible": ansible, "mitogen": mitogen, "floor": floor}


def _variables(mode):
    profiles = [
        {"name": name, "folder": folder, "config": job.config(name, mode)}
        for name, folder in job.PROFILES.items()
    ]
    return {"profiles": profiles, "env": job.ENV}


def _write(laptop, name, content):
    laptop.write(f"{laptop.cwd}/soul.j2", job.SOUL)
    laptop.write(f"{laptop.cwd}/{name}", content if isinstance(content, str) else yaml.safe_dump(content))

"""Every key of an inventory. A new one goes here, in declared.py and in docs/inventory.md."""

from typing import Any, get_args

from hermes_ops.hermes.api import key_fault
from hermes_ops.inventory import containers, scalars
from hermes_ops.inventory.bots import DEFAULT_STAYS, BotKind, Create
from hermes_ops.inventory.contents import Config, Env, SoulText
from hermes_ops.inventory.declared import Guard, InstallMethod, Supervisor
from hermes_ops.inventory.kinds import (
    Choice,
    Kind,
    ListOf,
    PerProfile,
    Reader,
    SecretText,
    Section,
    Unsupported,
)
from hermes_ops.inventory.rendering import render
from hermes_ops.inventory.routines import Routines
from hermes_ops.inventory.serve import SERVE
from hermes_ops.inventory.skills import SkillsKind
from hermes_ops.inventory.values import Layers, Value
from hermes_ops.model.secret import Secret


def _weak_key(key: str) -> str | None:
    fault = key_fault(key)
    return fault and f"{fault}. Leave `key` out, and a strong one is made on the host."


class Peer(Kind):
    """`vps` is short for `{to: vps}`. The result keeps its place, for the checks of the whole graph."""

    section = Section(
        {"to": scalars.LINE, "both_ways": scalars.FLAG, "name": scalars.NAME, "note": scalars.TEXT},
        required={"to": "`to: HOST`"},
    )

    def read(self, layers: Layers, reader: Reader) -> dict[str, Any] | None:
        entry = render(layers[-1], reader.scope)
        if entry.data is None:
            return None
        if not isinstance(entry.data, dict):
            entry = Value(entry.place, {"to": entry})
        return {"place": entry.place, **self.section.read([entry], reader)}


GATEWAY = Section(
    {
        "state": Choice(("running", "stopped")),
        "supervisor": Choice(get_args(Supervisor)),
        "unit": scalars.UNIT,
        "multiplex": scalars.FLAG,
        "container": containers.NAME,
        "compose": containers.ComposeService(),
    }
)

API_SERVER = Section(
    {
        "enabled": scalars.FLAG,
        "port": scalars.PORT,
        "bind": scalars.BIND,
        "url": scalars.URL,
        "key": SecretText(_weak_key, Secret),
        "allow_from": ListOf(scalars.NETWORK),
        "cors_origins": ListOf(scalars.ORIGIN),
        "firewall": Choice(("auto", "external")),
    },
    required={"enabled": "`enabled: true` or `enabled: false`"},
)

PROFILE = Section(
    {
        "config": Config(),
        "env": Env(),
        "description": scalars.TEXT,
        "soul": SoulText(),
        "gateway": GATEWAY,
        "api_server": API_SERVER,
        "peers": ListOf(Peer()),
        "allow": ListOf(Choice(get_args(Guard))),
        "skills": SkillsKind(),
        "routines": Routines(),
        "bot": BotKind(),
    }
)

NAMED_PROFILE = Section(
    {
        **PROFILE.keys,
        "state": Choice(("present", "absent")),
        "create": Create(),
    }
)

HOST = Section(
    {
        **PROFILE.keys,
        "state": Unsupported(DEFAULT_STAYS),
        "home": scalars.HOME,
        "bin": scalars.LINE,
        "user": scalars.WORD,
        "address": scalars.ADDRESS,
        "machine": scalars.WORD,
        "sleeps": scalars.FLAG,
        "fleet": scalars.LINE,
        "install": Section(
            {"method": Choice(get_args(InstallMethod)), "version": scalars.WORD, "source": scalars.WORD}
        ),
        "rollout": Section(
            {
                "canary": scalars.COUNT,
                "serial": ListOf(scalars.BATCH),
                "max_fail_percentage": scalars.PERCENTAGE,
                "drain_timeout": scalars.SECONDS,
            }
        ),
        "profiles": PerProfile(NAMED_PROFILE, named=True),
        "profile_defaults": PerProfile(NAMED_PROFILE),
        "serve": SERVE,
    }
)

CONNECTIONS = {
    "local": "local",
    "ssh": "ssh",
    "paramiko": "paramiko",
    "paramiko_ssh": "paramiko",
    "http": "http",
}
CONNECTIONS |= {f"ansible.builtin.{name}": kind for name, kind in CONNECTIONS.items()}
CONNECTIONS |= {"docker": "docker", "community.docker.docker": "docker"}
_NO_PASSWORDS = Unsupported("not supported by this release. Log in with a key file or an SSH agent.")
_IN_SSH_CONFIG = Unsupported(
    "not supported by this release. Put the `ssh` to use on PATH, and set it up there."
)

# Ansible's variables, and the field of Target that each fills. Of two names for a field the later wins.
CONNECTION: dict[str, tuple[str, Kind]] = {
    "ansible_connection": ("kind", Choice((*CONNECTIONS, "smart"))),
    "ansible_host": ("host", scalars.WORD),
    "ansible_ssh_host": ("host", scalars.WORD),
    "ansible_user": ("user", scalars.WORD),
    "ansible_ssh_user": ("user", scalars.WORD),
    "ansible_port": ("port", scalars.PORT),
    "ansible_ssh_port": ("port", scalars.PORT),
    "ansible_private_key_file": ("key_file", scalars.LINE),
    "ansible_ssh_private_key_file": ("key_file", scalars.LINE),
    "ansible_ssh_args": ("ssh_args", scalars.ARGUMENTS),
    "ansible_ssh_common_args": ("ssh_args", scalars.ARGUMENTS),
    "ansible_ssh_extra_args": ("ssh_args", scalars.ARGUMENTS),
    "ansible_python_interpreter": ("python", scalars.LINE),
    "ansible_timeout": ("timeout", scalars.TIMEOUT),
    "ansible_ssh_timeout": ("timeout", scalars.TIMEOUT),
    "ansible_password": ("", _NO_PASSWORDS),
    "ansible_ssh_pass": ("", _NO_PASSWORDS),
    "ansible_ssh_password": ("", _NO_PASSWORDS),
    "ansible_paramiko_pass": ("", _NO_PASSWORDS),
    "ansible_paramiko_password": ("", _NO_PASSWORDS),
    "ansible_private_key": ("", _NO_PASSWORDS),
    "ansible_ssh_private_key": ("", _NO_PASSWORDS),
    "ansible_private_key_passphrase": ("", _NO_PASSWORDS),
    "ansible_ssh_private_key_passphrase": ("", _NO_PASSWORDS),
    "ansible_ssh_executable": ("", _IN_SSH_CONFIG),
    "ansible_ssh_pkcs11_provider": ("", _IN_SSH_CONFIG),
    "ansible_paramiko_proxy_command": ("", _IN_SSH_CONFIG),
}

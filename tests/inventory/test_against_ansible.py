"""Generated inventories, read by us and by the real Ansible."""

import json
import random
import subprocess

import pytest
import yaml

from hermes_ops.inventory.load import load_as_written
from hermes_ops.inventory.mistakes import InventoryError
from hermes_ops.inventory.patterns import select
from hermes_ops.inventory.scope import Scope
from hermes_ops.inventory.sources import Sources
from tests.lab import installs

pytestmark = pytest.mark.lab  # for the cache that Ansible is installed in
GROUPS, HOSTS = ["web", "db", "eu", "prod", "edge"], ["a", "b", "n[01:03]", "db-[a:b]"]
PATTERNS = ["web:db", "web:&eu", "prod:!db", "n*,!edge", "~(a|db).*", "all[0:1]", "eu[0]"]


def ansible(program, *arguments, **options):
    python = installs.cached_tools("ansible", [installs.ANSIBLE], "/opt/ansible") / "bin/python"
    command = [python, "-m", f"ansible.cli.{program}", *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, input="", env={"LC_ALL": "C.UTF-8"}, **options
    ).stdout


def generate(folder, seed):
    """The variable `v` is set at random places, to the name of each."""
    chance, tree, ini = random.Random(seed), {}, []
    for at, name in enumerate(GROUPS):
        hosts = {
            host: {"v": f"host-in-{name}"} if chance.random() < 0.15 else {}
            for host in chance.sample(HOSTS, 2)
        }
        children = chance.sample(GROUPS[:at], min(at, chance.randint(0, 2)))
        variables = {"v": f"vars-{name}"} if chance.random() < 0.7 else {}
        tree[name] = {"hosts": hosts, "children": dict.fromkeys(children), "vars": variables}
        ini += [
            f"[{name}]",
            *(host + "".join(f" v={v}" for v in own.values()) for host, own in hosts.items()),
        ]
        ini += [f"[{name}:children]", *children, f"[{name}:vars]", *(f"v={v}" for v in variables.values())]
    for place in (f"group_vars/{chance.choice([*GROUPS, 'all'])}", f"host_vars/{chance.choice('ab')}"):
        (folder / place).parent.mkdir()
        (folder / f"{place}.yml").write_text(f"v: {place}")
    path = folder / ("hosts.ini" if seed % 2 else "hosts.yml")
    path.write_text("\n".join(ini) if seed % 2 else yaml.safe_dump(tree, sort_keys=False))
    return path


def ours(path):
    loaded = load_as_written(Sources((path,)))
    values = {
        name: Scope(member, "default", loaded.outside).layers("v")
        for name, member in loaded.groups.hosts.items()
    }
    return loaded.inventory, {name: layers[-1].data if layers else None for name, layers in values.items()}


@pytest.mark.parametrize("seed", range(6))
def test_hosts_precedence_and_patterns_agree(tmp_path, seed):
    path = generate(tmp_path, seed)
    listing = ansible("inventory", "-i", path, "--list")
    theirs = json.loads(listing)["_meta"]["hostvars"]
    inventory, values = ours(path)

    assert {name: value for name, value in values.items() if value} == {
        name: v["v"] for name, v in theirs.items()
    }
    for pattern in random.Random(seed).sample(PATTERNS, 3):
        try:
            chosen = {host.name for host in select(inventory, pattern)}
        except InventoryError:
            chosen = set()
        assert chosen == set(ansible("adhoc", pattern, "-i", path, "--list-hosts").split()[2:]), pattern

    (script := tmp_path / "dynamic/hosts").parent.mkdir()
    script.write_text(f"#!/bin/sh\ncat <<'END'\n{listing}END\n")
    script.chmod(0o755)
    assert (ours(script)[1], {g: set(m) for g, m in ours(script)[0].groups.items()}) == (
        values,
        {g: set(m) for g, m in inventory.groups.items()},
    )


def test_a_vault_value_is_opened_only_where_it_is_needed(box, monkeypatch):
    (box.folder / "password").write_text("open sesame")
    sealed = ansible(
        "vault", "encrypt_string", "--vault-password-file", "password", "marked", "--name", "token"
    )
    box.write("../group_vars/all.yml", sealed)
    assert box.ops("apply").code == 0

    python = installs.cached_tools("ansible", [installs.ANSIBLE], "/opt/ansible") / "bin/python"
    box.write("../.local/bin/ansible-vault", f'#!/bin/sh\nexec {python} -m ansible.cli.vault "$@"').chmod(
        0o755
    )
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    box.declare(env={"TOKEN": "{{ token }}"})
    run = box.ops("apply", "--vault-password-file", "password")

    assert (run.code, box.read(".env"), "marked" in repr(run)) == (0, "TOKEN=marked\n", False), run

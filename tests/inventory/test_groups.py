"""Files, groups and precedence follow Ansible."""

from pathlib import Path

import pytest

from hermes_ops.connection.target import Target
from hermes_ops.inventory.load import load
from hermes_ops.inventory.mistakes import InventoryError

RISING = ["all", "parent", "child", "all_file", "parent_file", "child_file", "host", "host_file"]


@pytest.mark.parametrize("count", range(1, len(RISING) + 1))
def test_each_place_outranks_those_before_it(loaded, count):
    said = {place: f"{{ansible_user: {place}}}" if place in RISING[:count] else "{}" for place in RISING}
    inventory = loaded(
        f"""
        all:
          vars: {said["all"]}
          children:
            z_parent:
              vars: {said["parent"]}
              children:
                a_child: {{vars: {said["child"]}, hosts: {{vps: {said["host"]}}}}}
        """,
        {
            "group_vars/all": said["all_file"],
            "group_vars/z_parent.yaml": said["parent_file"],
            "group_vars/a_child/deep/main.yml": said["child_file"],
            "host_vars/vps.json": said["host_file"],
        },
    )
    assert inventory.hosts["vps"].target.user == RISING[count - 1]


@pytest.mark.parametrize(("priority", "winner"), [(1, "b"), (2, "a")])
def test_sibling_groups_go_by_priority_then_name(loaded, priority, winner):
    inventory = loaded(f"""
        b: {{hosts: {{vps: }}, vars: {{ansible_user: b}}}}
        a: {{hosts: {{vps: }}, vars: {{ansible_user: a, ansible_group_priority: {priority}}}}}
        """)
    assert inventory.hosts["vps"].target.user == winner


@pytest.mark.parametrize(
    ("key", "names", "port"),
    [
        ("web[08:10]", ["web08", "web09", "web10"], None),
        ("n[0:4:2]:2222", ["n0", "n2", "n4"], 2222),
        ("[a:b]-[1:2]", ["a-1", "a-2", "b-1", "b-2"], None),
        ("fd00::1", ["fd00::1"], None),
        ("[fd00::1]:22", ["fd00::1"], 22),
    ],
)
def test_ranges_and_ports_in_a_name(loaded, key, names, port):
    hosts = loaded(f"all: {{hosts: {{'{key}': }}}}").hosts
    assert [(name, host.target.port) for name, host in hosts.items()] == [(name, port) for name in names]


def test_groups_hold_their_childrens_hosts(loaded):
    groups = loaded("{all: {hosts: {mac: }}, eu: {hosts: {a: }, children: {web: {hosts: b}}}}").groups
    assert groups == {"all": ("mac", "a", "b"), "ungrouped": ("mac",), "eu": ("a", "b"), "web": ("b",)}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("all: {hosts: {a: }, var: {}}", 'Did you mean "vars"?'),
        ("all: {hosts: [a, b]}", "all.hosts: expected a mapping"),
        (
            "all:\n  hosts:\n    a:\n    a:\n",
            "inventory.yml:4: all.hosts.a: duplicate key, first set on line 3",
        ),
        ("{a: {children: {b: }}, b: {hosts: x, children: {a: }}}", "a group contains itself"),
        ("a: {hosts: x, children: {all: }}", "a group contains itself"),
        ("all: {hosts: {'web[3:1]': }}", "is not a range"),
        ("all: {hosts: {'web[1:999][1:999]': }}", "more than 100,000 hosts"),
        ("all: {hosts: {-oProxyCommand: }}", "is not a host name"),
        ("all: {hosts: {vps: , hermes: {address: 10.0.0.1}}}", "Indent them under their host"),
        ("all: {hosts: {vps: {Hermes: {}}}}", 'Did you mean "hermes"?'),
        ("all:\n\thosts:\n", "inventory.yml:2: not valid YAML"),
        ("# nothing yet\n", "lists no hosts"),
        ("$ANSIBLE_VAULT;1.1;AES256\n6162\n", "is encrypted, and ansible-vault"),
    ],
)
def test_mistakes_of_structure(mistakes, text, wanted):
    (only,) = mistakes(text)
    assert wanted in only


def test_a_file_that_another_hides_is_a_mistake(mistakes):
    (only,) = mistakes("all: {hosts: vps}", {"group_vars/all/a.yml": "", "group_vars/all.yml": "a: 1"})
    assert only.startswith("group_vars/all.yml: is hidden by group_vars/all")


def test_a_folder_is_read_in_order_without_its_other_files(loaded, tmp_path):
    others = {
        "z.json": '{"all": {"hosts": {"b": null}}}',
        "SOUL.md": "[",
        "templates/a.yml": "[",
        "keys/id": "[",
    }
    loaded("all: {hosts: a}", others)
    assert list(load(tmp_path).hosts) == ["a", "b"]


def test_without_a_path_the_variable_comes_first_then_the_file_then_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HERMES_OPS_INVENTORY", raising=False)
    with pytest.raises(InventoryError, match="Name an inventory with -i"):
        load(None)
    Path("inventory").mkdir()
    for path, name in [("inventory/hosts", "folder"), ("inventory.yml", "file")]:
        Path(path).write_text(f"all: {{hosts: {name}}}")
        assert list(load(None).hosts) == [name]
    monkeypatch.setenv("HERMES_OPS_INVENTORY", "inventory")
    assert list(load(None).hosts) == ["folder"]


def test_connection_variables(host):
    assert host("""
        ansible_connection: paramiko_ssh
        ansible_ssh_host: 10.0.0.2
        ansible_host: outranked-by-its-alias
        ansible_user: ops
        ansible_port: "2222"
        ansible_private_key_file: ~/my keys/id
        ansible_ssh_common_args: -o 'ProxyCommand=ssh -W %h:%p jump'
        ansible_ssh_extra_args: -4
        ansible_python_interpreter: auto_silent
        ansible_timeout: 3
        ansible_become_password: !vault ignored
        hermes: {user: hermes}
        """).target == Target(
        host="10.0.0.2",
        kind="paramiko",
        user="ops",
        port=2222,
        key_file="~/my keys/id",
        ssh_args=("-o", "ProxyCommand=ssh -W %h:%p jump", "-4"),
        become="hermes",
        timeout=3,
    )


def test_anchors_and_merge_keys(host):
    config = (
        host("""
        first: &first {a: 1, b: 1}
        second: &second {b: 2, c: 2}
        hermes: {config: {<<: [*first, *second], a: 3}}
        """)
        .profiles["default"]
        .config
    )
    assert config == {"a": 3, "b": 1, "c": 2}

import pytest
from click.shell_completion import ShellComplete

from hermes_ops.cli.group import main

TEXT = """\
all:
  vars:
    hermes:
      config: {model: {default: m1, api_key: marked-in-config}}
      env: {A: marked, B: "{{ lookup('pipe', 'touch ran') }}"}
  children:
    servers:
      hosts:
        vps:
          hermes:
            config: {model: {default: "{{ model | default('m2') }}"}}
            profiles: {ops: }
"""


@pytest.fixture
def declared(box):
    (box.folder / "inventory.yml").write_text(TEXT)
    return box


def test_the_merged_inventory_says_where_each_value_is_from_and_shows_no_secret(declared):
    host = declared.ops("inventory", "--json", "-e", "model=m3").json["hosts"]["vps"]

    assert host["hermes"]["config"]["model"] == {"default": "m3", "api_key": "********"}
    assert (host["sources"]["hermes.config.model.default"], host["sources"]["hermes.env.A"]) == (
        "inventory.yml:11",
        "inventory.yml:5",
    )
    for view in ([], ["--sources"], ["--peers"], ["--json"]):
        assert "marked" not in declared.ops("inventory", *view).stdout
    assert "  |--@servers:\n  |  |--vps" in declared.ops("inventory", "--graph").stdout
    assert not (declared.folder / "ran").exists()


def test_list_hosts_visits_none(declared):
    assert declared.ops("apply", "--list-hosts", "--diff").stdout == "  hosts (1):\n    vps\n"


@pytest.mark.parametrize(
    ("words", "typed", "offered"),
    [
        (["plan", "-l"], "vps,se", ["vps,servers"]),
        (["dm"], "vp", ["vps", "vps/ops"]),
        (["logs", "-p"], "o", ["ops"]),
        (["run"], "rot", ["rotate-keys"]),
    ],
)
def test_the_shell_completes_names(declared, words, typed, offered):
    assert [
        item.value for item in ShellComplete(main, {}, "hermes-ops", "").get_completions(words, typed)
    ] == offered


def test_init_writes_an_inventory_that_loads_and_overwrites_none(box):
    assert [box.ops("init", "-o", "new/inventory.yml").code for _ in "12"] == [0, 2]
    assert list(box.ops("inventory", "-i", "new", "--json").json["hosts"]) == ["laptop", "vps"]

import json
from textwrap import dedent

import pytest

from hermes_ops.shipped import PLAYBOOKS
from tests.fleets import applied, by_process, config_of, doubles, env_of, fleet, statuses


@pytest.fixture
def play(box):
    """Runs a playbook on four local hosts, a to d."""
    hosts = {name: {"ansible_connection": "local", "hermes": {"home": f"~/{name}"}} for name in "abcd"}
    (box.folder / "inventory.yml").write_text(json.dumps(fleet(**hosts)))

    def play(text, *arguments):
        (box.folder / "play.yml").write_text(dedent(text))
        return box.ops("run", "play.yml", *arguments)

    return play


def steps(run):
    return [
        (task["name"], "".join(n for n, r in task["hosts"].items() if r["status"] != "skipped"))
        for task in run.json["tasks"]
    ]


def test_a_result_is_registered_and_a_variable_stays_one_word_of_text(play, box):
    text = """
        - hosts: a,b
          vars: {word: unused}
          tasks:
            - command: printf '<%s>' {{ word }} {{ inventory_hostname }}
              register: said
            - name: only a
              command: "false"
              when: said.stdout.endswith('<a>')
              ignore_errors: true
              register: r
            - assert: {that: ["r is failed or r is skipped", "said.stdout.startswith('<' ~ word ~ '>')"]}
    """

    run = play(text, "--json", "-e", json.dumps({"word": "x; touch $(echo made) 'y"}))

    assert (run.code, steps(run)) == (0, [("command", "ab"), ("only a", "a"), ("assert", "ab")]), run.stdout
    assert not (box.folder / "made").exists()
    assert "failed=0  skipped=0  ignored=1" in play(text).stdout
    assert play(text, "--check").code == 0


def test_a_batch_that_fails_too_much_stops_the_run(play):
    text = """
        - hosts: all
          serial: [1, "50%"]
          max_fail_percentage: 49
          tasks:
            - assert: inventory_hostname != 'b'
            - {name: later, pause: {seconds: 0.01}}
    """

    run = play(text, "--json")

    assert steps(run) == [("assert", "a"), ("later", "a"), ("assert", "bc")]
    assert (run.code, statuses(run)) == (1, {"a": "ok", "b": "failed", "c": "ok", "d": "skipped"})


def test_a_run_that_would_visit_no_host_is_a_mistake(play):
    text = "- {hosts: 'a,b', tasks: [pause: ]}"

    assert play(text, "--list-hosts").stdout == "  hosts (2):\n    a\n    b\n"
    assert play(text, "--limit", "c").code == 2


def test_a_decommission_fails_while_a_key_that_the_host_knew_cannot_be_rotated(box):
    away = {"machine": "elsewhere", "address": "10.0.0.2", "api_server": {"enabled": True}}
    hosts = {"old": {"machine": "gone", "peers": ["away"]}, "away": away}
    inventory = fleet(
        **{name: {"ansible_connection": "local", "hermes": hermes} for name, hermes in hosts.items()}
    )
    (box.folder / "inventory.yml").write_text(json.dumps(inventory))

    assert statuses(box.ops("run", "decommission", "--limit", "old", "--json"))["away"] == "failed"


def test_tags_choose_tasks(play):
    text = """
        - hosts: a
          tasks:
            - {name: one, tags: x, pause: }
            - {name: two, tags: [always], pause: }
            - {name: three, tags: [never, y], pause: }
    """

    def names(*arguments):
        return [name for name, _ in steps(play(text, "--json", *arguments))]

    assert [names(), names("-t", "y"), names("--skip-tags", "x")] == [
        ["one", "two"],
        ["two", "three"],
        ["two"],
    ]
    assert play(text, "-t", "typo").code == 2


def test_what_it_lacks_is_refused_by_name_and_all_at_once(play):
    run = play("""\
        - hosts: all
          seriall: 2
          become: true
          tasks:
            - ansible.builtin.copy: {src: a}
            - probe: {bot_chats: true}
              when: 1 +
    """)

    assert run.code == 2
    assert [line.split(": ")[:2] for line in run.stderr.splitlines()[:-1]] == [
        ["play.yml:2", "seriall"],
        ["play.yml:3", "become"],
        ["play.yml:5", "tasks[0].ansible.builtin.copy"],
        ["play.yml:6", "tasks[1].probe.bot_chats"],
        ["play.yml:7", "tasks[1].when"],
    ]
    assert 'Did you mean "serial"?' in run.stderr


def test_a_secret_does_not_go_on_a_command_line(play, monkeypatch):
    monkeypatch.setenv("TOKEN", "marked")

    run = play("- {hosts: a, tasks: [command: \"echo {{ lookup('env', 'TOKEN') }}\"]}")

    assert (run.code, "marked" in repr(run)) == (1, False)


def test_the_shipped_playbooks_take_a_fleet_from_closed_to_one_host_fewer(lab):
    members = doubles(lab, "a", "b", "c")
    a, b, c = (member.host for member in members)
    lab.inventory(fleet(a=by_process(a, peers=["b"]), b=by_process(b, peers=["c"]), c=by_process(c)))

    for path in PLAYBOOKS.iterdir():
        lab.ops("run", path.stem, "--check", "--limit", "b")
    assert not any(host.path(".hermes/.hermes-ops").exists() for host in (a, b, c))
    assert lab.ops("run", "health").code == 1

    new = [member.publish("0.21.0") for member in members][-1]
    for name in ("enable-api", "site", "upgrade", "rotate-keys", "health"):
        logins = a.read("/var/log/sshd.log").count("Accepted")
        run = lab.ops("run", name)
        assert (run.code, a.read("/var/log/sshd.log").count("Accepted")) == (0, logins + 1), run
    assert members[2].running_commit() == new

    known, unknown = env_of(c)["API_SERVER_KEY"], env_of(a)["API_SERVER_KEY"]
    assert lab.ops("run", "decommission").code == 2
    run = lab.ops("run", "decommission", "--limit", "b")
    assert run.code == 0, run
    assert ["bot_peers" in config_of(host) for host in (a, b)] == [False, False]
    assert ":8642" not in b.run("ss -ltn").stdout
    assert (env_of(c)["API_SERVER_KEY"] != known, env_of(a)["API_SERVER_KEY"]) == (True, unknown)
    assert statuses(applied(lab, a=by_process(a), c=by_process(c))) == {"a": "ok", "c": "ok"}

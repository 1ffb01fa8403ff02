import os
import pty
import subprocess
import sys
from pathlib import Path

import click
import pytest

from hermes_ops.cli.group import main

COMMANDS = main.list_commands(click.Context(main))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_help_has_an_example(box, command):
    assert f"hermes-ops {command}" in box.ops(command, "--help").stdout.partition("Example")[2]


def test_the_overview_names_every_command_and_option_however_it_is_asked_for():
    command = [Path(sys.prefix, "bin/hermes-ops")]
    asked = subprocess.run([*command, "--help"], capture_output=True, text=True, check=True)
    unasked = subprocess.run(command, capture_output=True, text=True)
    options = [name for option in main.get_params(click.Context(main)) for name in option.opts]

    assert {*COMMANDS, *options} <= {*asked.stdout.replace(",", "").split()}
    assert (unasked.returncode, unasked.stderr) == (2, asked.stdout)


def test_json_is_one_document_with_progress_apart(box):
    box.declare(config={"a": 1})

    run = box.ops("apply", "--json")

    assert (run.json["command"], run.json["ok"]) == ("apply", True)
    change = {"profile": "default", "resource": "config", "name": "a", "action": "create"}
    assert run.json["hosts"]["box"]["changes"][0].items() >= change.items()
    assert "box: changed" in run.stderr


def test_a_bad_inventory_or_limit_exits_2(box):
    assert box.ops("apply", "--limit", "nothing").code == 2
    box.declare(confg={"a": 1})

    run = box.ops("apply", "--json")

    assert (run.code, run.json["ok"]) == (2, False)
    assert 'Did you mean "config"?' in run.stderr


def test_a_hosts_text_does_nothing_to_the_terminal(box):
    box.write("SOUL.md", "\x1b]0;title\x07 \u202e\n")
    box.declare(soul="Plain.")

    assert "- \\x1b]0;title\\x07 \\u202e" in box.ops("plan").stdout


def on_a_terminal(*arguments, typed="", **env):
    ours, theirs = pty.openpty()
    command = [Path(sys.prefix, "bin/hermes-ops"), *arguments]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | env)
    os.close(theirs)
    os.write(ours, typed.encode())
    shown = b""
    try:
        while chunk := os.read(ours, 4096):
            shown += chunk
    except OSError:  # how Linux says that the far side has closed
        pass
    os.close(ours)
    return process.wait(), shown.decode()


def test_on_a_terminal_apply_shows_the_plan_and_asks(box):
    box.declare(config={"a": 1})

    code, shown = on_a_terminal("apply", typed="n\n", NO_COLOR="")
    assert (code, "\x1b[32m  + config a: 1" in shown) == (1, True)
    assert not (box.home / "config.yaml").exists()

    code, shown = on_a_terminal("apply", typed="y\n", NO_COLOR="1")
    assert (code, "\x1b[32m" in shown) == (0, False)
    assert box.read("config.yaml") == "a: 1\n"

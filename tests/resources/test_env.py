import io

import pytest
from dotenv import dotenv_values

from tests.local_host import changes, failures, reasons


def values(box):
    return dotenv_values(stream=io.StringIO(box.read(".env").removeprefix("\ufeff")))


def test_a_new_file_is_private_and_its_values_are_never_shown(box):
    box.declare(env={"OPENROUTER_API_KEY": "value-marker"})

    runs = [box.ops("plan"), box.ops("apply", "--json")]

    assert values(box) == {"OPENROUTER_API_KEY": "value-marker"}
    assert (box.home / ".env").stat().st_mode & 0o777 == 0o600
    assert "+ env OPENROUTER_API_KEY=********" in runs[0].stdout
    assert "marker" not in repr(runs) + box.read(".hermes-ops/record.json")


def test_a_file_from_a_windows_editor_keeps_its_first_key(box):
    box.write(".env", b"\xef\xbb\xbfOPENROUTER_API_KEY=aaa\r\nTZ=UTC")

    result = box.converge(env={"API_SERVER_PORT": "8650"})

    assert "byte_order_mark" in reasons(result)
    assert box.read(".env").count("OPENROUTER_API_KEY") == 1
    assert values(box) == {"OPENROUTER_API_KEY": "aaa", "TZ": "UTC", "API_SERVER_PORT": "8650"}


def test_a_declared_key_behind_a_byte_order_mark_becomes_readable(box):
    box.write(".env", b"\xef\xbb\xbfOPENROUTER_API_KEY=aaa\r\nTZ=UTC")

    box.converge(env={"OPENROUTER_API_KEY": "aaa"})

    assert dotenv_values(box.home / ".env") == {"OPENROUTER_API_KEY": "aaa", "TZ": "UTC"}


@pytest.mark.parametrize("first, last", [("good", "old"), ("old", "good")])
def test_no_line_keeps_an_old_value(box, first, last):
    box.write(".env", f"OPENROUTER_API_KEY={first}\nTZ=UTC\nexport OPENROUTER_API_KEY={last}\n")

    result = box.converge(env={"OPENROUTER_API_KEY": "good"})

    assert changes(result) == [("update", "env", "OPENROUTER_API_KEY")]
    assert "old" not in box.read(".env")
    assert values(box) == {"OPENROUTER_API_KEY": "good", "TZ": "UTC"}


def test_dropping_removes_what_we_added_and_brings_no_old_secret_back(box):
    box.write(".env", "# mine\nREPLACED=old\nADOPTED=same\nGONE=x\n")
    box.converge(env={"REPLACED": "new", "ADOPTED": "same", "ADDED": "1", "GONE": None})

    box.converge()

    assert box.read(".env") == "# mine\nREPLACED=new\nADOPTED=same\n"


def test_a_required_name_is_never_written(box):
    required = {"env": {"TELEGRAM_BOT_TOKEN": {"required": True}}, "config": {"a": 1}}

    result = box.apply(**required)
    assert (result["status"], reasons(result)) == ("refused", ["missing_variable"])
    assert not (box.home / "config.yaml").exists()

    box.write(".env", "TELEGRAM_BOT_TOKEN=1:x\n")
    box.converge(**required)
    box.converge()
    assert box.read(".env") == "TELEGRAM_BOT_TOKEN=1:x\n"


def test_a_failed_lookup_stops_an_apply_and_only_warns_in_a_plan(box, monkeypatch):
    monkeypatch.delenv("NOT_SET", raising=False)
    box.write(".env", "KEY=kept\n")

    result = box.apply(env={"KEY": "{{ lookup('env', 'NOT_SET') }}"}, config={"a": 1})
    plan = box.ops("plan")

    assert result["status"] == "refused"
    assert "NOT_SET" in failures(result)[0]["detail"]
    assert (plan.code, "Not compared" in plan.stdout) == (0, True)
    assert box.read(".env") == "KEY=kept\n"
    assert not (box.home / "config.yaml").exists()


def test_replacing_a_secret_stands_out_and_adding_one_does_not(box):
    box.write(".env", "OLD=a colleague's\n")
    box.declare(env={"OLD": "mine", "NEW": "mine"})

    assert box.ops("plan").stdout.count("REPLACES A SECRET") == 1

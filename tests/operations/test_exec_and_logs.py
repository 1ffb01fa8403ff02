import subprocess
import sys
from pathlib import Path

ECHO = '#!/bin/sh\nprintf "[%s]" "$@"; cat "$HERMES_HOME/.env"; echo oops >&2; exit $#\n'


def test_exec_names_the_profile_keeps_each_word_and_masks_secrets(box):
    box.write("../.local/bin/hermes", ECHO)
    box.write(".env", "KEY=secret-marker\n")

    run = box.ops("exec", "--json", "--", "config", "$(id) 'a'")

    result = run.json["hosts"]["box"]
    assert (run.code, result["rc"], result["stderr"]) == (1, 4, "oops\n")
    assert result["stdout"] == "[-p][default][config][$(id) 'a']KEY=********\n"
    assert "box  failed  exit 3\n  [-p][default][status]" in box.ops("exec", "status").stdout
    assert "rc" not in box.ops("exec", "--check", "--json", "status").json["hosts"]["box"]
    assert "does not exist" in box.ops("exec", "--", "-p", "nobody", "status").stdout


def test_logs_are_merged_by_time_with_secrets_masked(box):
    box.write(".env", "KEY=secret-marker\n")
    box.write("logs/gateway.log", "2026-01-01 10:00:00,000 cut\n" * 9 + "2026-01-01 10:00:02,000 b\n  more\n")
    box.write(
        "profiles/ops/logs/gateway.log", "2026-01-01 10:00:01,000 secret-marker \x1b]0;x\x07\nhalf a li"
    )

    assert box.ops("logs", "-n", "2").stdout.splitlines() == [
        "box/ops  2026-01-01 10:00:01,000 ******** \\x1b]0;x\\x07",
        "box      2026-01-01 10:00:02,000 b",
        "box        more",
    ]


def test_following_survives_a_rotation(box):
    log = box.write("logs/gateway.log", "one\n")
    command = [Path(sys.prefix, "bin/hermes-ops"), "logs", "--follow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as following:
        lines = [following.stdout.readline()]
        with log.open("a") as file:
            file.write("two\n")
        log.rename(f"{log}.1")
        log.write_text("three\n")
        lines += [following.stdout.readline() for _ in range(2)]
        following.terminate()

    assert lines == ["box  one\n", "box  two\n", "box  three\n"]

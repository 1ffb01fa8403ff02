"""The channel, over the `local` kind."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hermes_ops.connection import channel as channels
from hermes_ops.connection.channel import connect
from hermes_ops.connection.target import Target
from hermes_ops.model import errors
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError
from hermes_ops.model.secret import Secret
from tests.connection.samples import sample
from tests.lab import wait_until

OTHER_PYTHONS = sorted(Path.home().glob(".pyenv/versions/3.*/bin/python3"))
PARCEL = sample.Parcel(
    Secret("sk-caf\udce9"), (Check("dm", "pass", "é\n\udcff"),), {1: "one"}, b"\0\xff", frozenset("ab")
)


@pytest.fixture
def channel():
    channel = connect(Target("here", "local"))
    yield channel
    channel.close()


def failed(channel, *call, **options):
    with pytest.raises(HostError) as caught:
        channel.call(*call, **options)
    return caught.value.check


def test_values_come_back_as_their_types(channel):
    returned = channel.call(sample.echo, PARCEL)
    assert returned == PARCEL
    assert returned.checks[0].status == "pass"
    assert channel.call(sample.echo, PARCEL._replace(key=None)).key is None


def test_one_isolated_process_serves_every_call(channel):
    place = channel.call(sample.where)
    assert (place.python, place.folder, place.isolated) == (sys.executable, "/", True)
    assert channel.call(sample.where).pid == place.pid != os.getpid()


def test_an_import_inside_a_function_is_sent_but_run_only_when_reached(channel):
    assert channel.call(sample.loaded, "dotenv") == []
    assert channel.call(sample.parse_env, "export A='b c' # d\n") == {"A": "b c"}
    assert sorted(channel.call(sample.loaded, "dotenv")) == ["dotenv", "dotenv.parser"]


@pytest.mark.parametrize("python", OTHER_PYTHONS, ids=lambda path: path.parts[-3])
def test_each_python_from_3_9_serves_and_an_older_one_is_named(python):
    channel = connect(Target("here", "local", python=str(python)))
    version = python.parts[-3]
    if int(version.split(".")[1]) >= 9:
        assert channel.call(sample.echo, PARCEL) == PARCEL
        assert channel.call(sample.parse_env, "A=b\n") == {"A": "b"}
    else:
        check = failed(channel, sample.where)
        assert check.reason == "no_python"
        assert f"Python {version} is too old" in check.detail
    channel.close()


def test_a_missing_python_is_named():
    check = failed(connect(Target("here", "local", python="/no such/py'thon")), sample.where)
    assert (check.name, check.reason) == ("connection", "no_python")
    assert "/no such/py'thon" in check.detail


def test_large_values_cross_both_ways(channel):
    text = "x" * 8_000_000
    assert channel.call(sample.repeat, text, 2) == text * 2


def test_calls_from_many_threads_get_their_own_answers(channel):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda times: channel.call(sample.repeat, "a", times), range(50)))
    assert answers == ["a" * times for times in range(50)]


def test_progress_from_many_threads_arrives_whole_and_stray_prints_do_not(channel):
    heard = []
    assert channel.call(sample.chatter, 4, 50, on_progress=heard.append) is None
    assert sorted(heard) == [name * 9000 for name in "abcd" for _ in range(50)]


@pytest.mark.parametrize("kind", ["HostError", "Refused", "Unreachable", "Skipped"])
def test_a_host_error_is_raised_again_and_the_channel_lives_on(channel, kind):
    with pytest.raises(HostError) as caught:
        channel.call(sample.complain, kind)
    assert type(caught.value) is getattr(errors, kind)
    assert caught.value.check == getattr(errors, kind)("lock", "it is held", "Wait.", "locked", "work").check
    assert channel.call(sample.repeat, "a", 1) == "a"


def test_another_exception_gives_its_type_and_place_but_no_value(channel):
    check = failed(channel, sample.crash, Secret("sk-hidden"))
    assert check.detail.startswith("ValueError in hermes_ops.onhost.sample.crash, line ")
    assert "sk-hidden" not in repr(check)


def test_an_os_error_also_gives_its_cause_and_file(channel):
    assert failed(channel, sample.read, "/nowhere").detail.endswith(": No such file or directory: /nowhere")


@pytest.mark.parametrize(
    "value", [["sk-hidden", "a"], ["ok", ["sk-hidden"]], ["\udcff", "a"], "sk-hidden", []]
)
def test_a_reply_of_the_wrong_type_fails_without_quoting_it(channel, value):
    with pytest.raises(HostError) as caught:
        channel.call(sample.claim, value)
    assert caught.value.check.reason == "bad_reply"
    assert "sk-hidden" not in repr(caught.value.check)
    assert caught.value.__context__ is None


@pytest.mark.parametrize(
    "rest", [b"{", b'"\xff"]', b'"what",1]', b'"progress",1]', b'"error",["ok",[]]]', b"[" * 200_000], ids=len
)
def test_a_line_of_nonsense_fails(channel, rest):
    line = b'["hermes-ops",' + rest + b"\n"
    assert failed(channel, sample.write_raw, line, on_progress=print).reason == "bad_reply"


def test_a_reply_past_the_limit_fails(channel):
    check = failed(channel, sample.repeat, "x", channels.REPLY_LIMIT)
    assert (check.reason, check.detail[-15:]) == ("bad_reply", "more than 64 MB")


@pytest.mark.parametrize("status", [0, 1, 127])
def test_a_program_that_dies_is_reported_and_not_started_again(channel, status):
    check = failed(channel, sample.die, status)
    assert check.reason == "program_ended"
    assert check.detail.endswith(f"exit status {status}")
    assert failed(channel, sample.where) == check


def test_the_program_has_its_own_session_and_survives_signals(channel):
    assert channel.call(sample.signal_self)


def test_children_inherit_neither_the_pipes_nor_ignored_signals(channel):
    assert channel.call(sample.child_inherits) == ([], [0, 1, 2])


def test_closing_from_another_thread_frees_the_caller_and_the_host_finishes(channel, tmp_path):
    pid = channel.call(sample.where).pid
    heard = []
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(failed, channel, sample.finish_later, str(tmp_path), on_progress=heard.append)
        wait_until(lambda: heard)
        channel.close()
        assert call.result().reason == "closed"
    (tmp_path / "go").touch()
    wait_until(lambda: not alive(pid))
    assert (tmp_path / "done").exists()


def test_a_call_that_takes_too_long_fails_and_the_host_finishes(channel, tmp_path):
    channel.call(sample.where)
    assert failed(channel, sample.finish_later, str(tmp_path), timeout=0.2).reason == "timeout"
    (tmp_path / "go").touch()
    wait_until((tmp_path / "done").exists)


def test_the_time_limit_covers_a_write_that_nobody_reads(tmp_path):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\nwhile [ -e {python} ]; do sleep 0.1; done\n")
    python.chmod(0o755)
    channel = connect(Target("here", "local", python=str(python)))
    check = failed(channel, sample.repeat, "x" * 8_000_000, 1, timeout=0.2)
    python.unlink()
    assert check.reason == "login_failed"


def alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True

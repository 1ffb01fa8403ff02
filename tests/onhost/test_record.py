"""The record on a host, and the guards that rest on it."""

import fcntl
import json
import os
import subprocess

import pytest

from hermes_ops.operations import checkout
from tests.local_host import failures, reasons


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.net"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)
    # Each command is a process of its own, but for here.
    checkout._answer.cache_clear()


def test_it_is_private_and_says_who_applied_what(box):
    box.converge(fleet="home", config={"a": 1})

    record = json.loads(box.read(".hermes-ops/record.json"))
    assert (box.home / ".hermes-ops").stat().st_mode & 0o777 == 0o700
    assert (record["format"], record["fleet"]) == (1, "home")
    assert [(entry["by"], entry["changes"]) for entry in record["history"]] == [
        (checkout.operator(), ["create default config a"])
    ]


def test_another_fleets_inventory_is_refused_until_it_is_allowed(box):
    box.converge(fleet="home", config={"a": 1})

    result = box.apply(fleet="work", config={"a": 2})
    assert (result["status"], reasons(result)) == ("refused", ["other_fleet"])
    assert box.read("config.yaml") == "a: 1\n"

    box.converge(fleet="work", config={"a": 2}, allow=["other_fleet"])
    assert box.apply(fleet="work", config={"a": 2})["status"] == "ok"


def test_a_stale_checkout_may_add_but_not_remove(box):
    git("init", "-q")
    git("commit", "--allow-empty", "-m", "first")
    git("commit", "--allow-empty", "-m", "a colleague's")
    box.converge(config={"theirs": 1})
    git("reset", "HEAD~")

    assert reasons(box.apply()) == ["stale_checkout"]
    box.converge(config={"theirs": 1, "mine": 2})
    assert reasons(box.apply(config={"mine": 2})) == ["stale_checkout"]

    box.converge(config={"mine": 2}, allow=["stale_checkout"])
    assert box.read("config.yaml") == "mine: 2\n"


@pytest.mark.parametrize("elsewhere", [{"machine": "someone-elses"}, {"address": "10.254.254.254"}])
def test_a_local_host_is_skipped_on_another_machine(box, elsewhere):
    box.declare(config={"a": 1}, **elsewhere)

    run = box.ops("apply", "--json")

    assert (run.code, run.json["hosts"]["box"]["status"]) == (0, "skipped")
    assert list(box.home.iterdir()) == []
    assert box.converge(machine=os.uname().nodename.upper(), config={"a": 1})["status"] == "changed"


@pytest.mark.parametrize("content, reason", [('{"format": 2}', "newer_format"), ("{", "damaged")])
def test_a_record_that_cannot_be_read_is_not_overwritten(box, content, reason):
    box.write(".hermes-ops/record.json", content)

    assert reasons(box.apply(config={"a": 1})) == [reason]
    assert box.read(".hermes-ops/record.json") == content


def test_a_second_writer_is_refused_and_told_who_holds_the_host(box):
    with box.write(".hermes-ops/lock", "colleague@desk, process 7\n").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        result = box.apply(config={"a": 1})

    assert reasons(result) == ["locked"]
    assert "colleague@desk" in failures(result)[0]["detail"]
    assert box.converge(config={"a": 1})["status"] == "changed"

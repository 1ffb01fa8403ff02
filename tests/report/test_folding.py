"""What a terminal shows of many hosts."""

import sys

import click
import pytest

from hermes_ops.model.change import Change
from hermes_ops.model.check import Check
from hermes_ops.model.result import HostResult, Results
from hermes_ops.report import terminal

COMMON = Change("default", "config", "a", "create", ("+ a: 1",))
OWN = Change("default", "config", "b", "delete", ("- b: 2",))
DOWN = HostResult("unreachable", checks=(Check("connection", "fail", "No route."),))
FLEET = {"down": DOWN, "odd": HostResult("changed", (COMMON, OWN))}
FLEET |= {f"w{n}": HostResult("changed", (COMMON,)) for n in range(98)}


@pytest.fixture
def shown(capsys, monkeypatch):
    def shown(hosts, on_terminal):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: on_terminal)
        monkeypatch.setenv("COLUMNS", "80")
        terminal.show(Results("apply", hosts))
        return click.unstyle(capsys.readouterr().out)

    return shown


def test_what_many_hosts_share_is_shown_once_and_the_rest_by_name(shown):
    assert shown(FLEET, on_terminal=True).splitlines() == [
        *("Each of 99 hosts: all but down", "  + config a: 1", ""),
        *("down", "  fail  connection: No route.", ""),
        *("odd, also", "  - config b: 2", ""),
        "HOST      RESULT       DETAIL",
        "98 hosts  changed      1 change",
        "down      unreachable  1 check failed",
        "odd       changed      2 changes",
    ]


def test_a_change_to_part_of_the_fleet_names_its_hosts(shown):
    half = FLEET | {f"w{n}": HostResult("ok") for n in range(20, 98)}

    heading = shown(half, on_terminal=True).partition("Each of ")[2].partition("\n  + config a")[0]

    assert heading.replace(",", " ").split() == ["odd", *(f"w{n}" for n in range(20))]


def test_only_one_outcome_goes_without_names(shown):
    halves = {f"w{n}": HostResult("ok" if n < 13 else "skipped") for n in range(25)}

    firsts = [line.split("  ")[0] for line in shown(halves, on_terminal=True).splitlines()]

    assert firsts == ["HOST", "13 hosts", *(f"w{n}" for n in range(13, 25))]


def test_a_pipe_gets_every_host(shown):
    assert shown(FLEET, on_terminal=False).count("+ config a: 1") == 99

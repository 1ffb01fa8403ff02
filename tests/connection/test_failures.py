"""Hosts that are down, mute or cut off."""

import sys

from tests.connection.visit import CHECKOUT, on_laptop, visit
from tests.lab import wait_until
from tests.lab.account import finish

QUICK_KEEP_ALIVES = """
from hermes_ops.connection import tcp
tcp.KEEPALIVE_SECONDS = tcp.KEEPALIVE_COUNT = 1
"""


def test_each_way_of_being_unreachable_has_its_reason(lab, vps, kind):
    mute = "import socket, time; s = socket.create_server(('', 2222)); print(flush=True); time.sleep(99)"
    vps.spawn(["/usr/bin/python3", "-c", mute]).stdout.readline()
    cut_off = lab.host("cut-off", hermes=None)
    lab.laptop.run(["ip", "route", "add", "unreachable", cut_off.address], root=True)
    lab.laptop.run("sed -i '/ vps$/d' /etc/hosts", root=True)
    lab.laptop.write(".ssh/known_hosts", f"[{vps.address}]:222? {vps.host_key}\n", append=True)
    code = f"""show([outcome(target) for target in (
        Target("vps", {kind!r}, ssh_args=("-oHostName=vps",)),
        Target("cut-off", {kind!r}),
        Target("vps", {kind!r}, port=2223),
        Target("vps", {kind!r}, port=2222, timeout=0.5),
        Target("vps", {kind!r}, user="stranger"),
    )])"""

    seen = on_laptop(lab, code)

    reasons = ["unknown_name", "no_route", "connection_refused", "connect_timeout", "auth_failed"]
    assert [one["reason"] for one in seen] == reasons, seen
    assert {(one["name"], one["status"]) for one in seen} == {("connection", "unreachable")}


def test_a_host_that_is_down_is_unreachable(lab, vps, kind):
    vps.unplug()
    seen = visit(lab, kind=kind, timeout=0.5)
    assert (seen.status, seen.reason) == ("unreachable", "connect_timeout")


def test_nothing_asks_for_a_passphrase_even_on_the_way_to_a_jump_host(lab, vps):
    vps.account("gate")
    lab.laptop.run("ssh-keygen -q -p -a 1 -N passphrase -f ~/.ssh/id_ed25519")
    lab.laptop.write("ask", "#!/bin/sh\ntouch /home/me/asked; echo passphrase\n", mode=0o755)
    asking = {"SSH_ASKPASS": "/home/me/ask", "SSH_ASKPASS_REQUIRE": "force", "DISPLAY": ":0"}
    assert visit(lab, env=asking).reason == "auth_failed"
    assert visit(lab, env=asking, ssh_args=("-J", f"gate@{vps.address}")).reason == "auth_failed"
    assert not lab.laptop.path("asked").exists()


def test_a_name_that_looks_like_an_option_stays_a_name(lab):
    seen = visit(lab, "-oProxyCommand=/usr/bin/touch /home/me/ran")
    assert seen.reason in ("ssh_config", "unknown_name")
    assert not lab.laptop.path("ran").exists()


def test_a_mistake_in_the_ssh_config_is_quoted(lab):
    lab.laptop.write(".ssh/config", "Hots vps\n")
    seen = visit(lab)
    assert seen.reason == "ssh_config"
    assert "line 1: Bad configuration option: hots" in seen.detail


def start_long_call(lab, kind):
    code = f"""{QUICK_KEEP_ALIVES}
from tests.connection.visit import *
def work(channel):
    channel.call(sample.finish_later, "/home/ops", on_progress=lambda text: print(text, flush=True))
show(outcome(Target("vps", {kind!r}), work))"""
    controller = lab.laptop.spawn([sys.executable, "-c", code], cwd=CHECKOUT)
    assert controller.stdout.readline() == "begun\n"
    return controller


def test_a_dead_link_is_noticed_by_keep_alives(lab, vps, kind):
    controller = start_long_call(lab, kind)
    vps.unplug()
    seen = finish(controller)
    assert (seen.json["status"], seen.json["reason"], seen.stderr) == ("unreachable", "connection_lost", "")


def test_the_host_finishes_its_call_when_the_controller_is_killed(lab, vps, kind):
    controller = start_long_call(lab, kind)
    controller.kill()
    finish(controller)
    vps.write("go", "")
    wait_until(lambda: not any("-I -S" in line for line in vps.processes()))
    assert vps.path("done").exists()


def test_a_host_that_went_down_behind_a_kept_master_is_unreachable(lab, vps):
    code = f"""{QUICK_KEEP_ALIVES}
show(outcome(Target("vps", "ssh", timeout=1)))"""
    assert on_laptop(lab, code)["client"] == "ssh"
    vps.unplug()
    assert on_laptop(lab, code)["status"] == "unreachable"

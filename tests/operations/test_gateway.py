"""Restarts: through the gateway's own supervisor, once, only when needed, and after running turns."""

import json

import pytest

from tests.fleets import OPEN, env_of, fleet, serving
from tests.lab import wait_until
from tests.lab.account import finish
from tests.local_host import changes, failures, reasons

KEY = "0f3a9c1d7b2e48a6c5d4"
LISTENING = f"API_SERVER_KEY={KEY}\n"
CHAT = f"""
import json, urllib.request as http
body = json.dumps({{"messages": [{{"role": "user", "content": "in flight"}}]}}).encode()
headers = {{"Authorization": "Bearer {KEY}", "Content-Type": "application/json"}}
print(http.urlopen(http.Request("http://127.0.0.1:8642/v1/chat/completions", body, headers)).read().decode())
"""


def apply(lab, ansible=None, **hermes):
    lab.inventory(fleet(vps={"hermes": hermes, **(ansible or {})}))
    return lab.ops("apply", "--json").json["hosts"]["vps"]


def turn_in_flight(host):
    turns = len(host.model.turns)
    host.model.hold()
    turn = host.spawn(["python3", "-c", CHAT])
    wait_until(lambda: len(host.model.turns) > turns)
    return turn


def is_draining(host):
    return json.loads(host.read(".hermes/gateway_state.json"))["gateway_state"] == "draining"


def listens(host, port=8642):
    return f":{port} " in host.run("ss -Hltn").stdout


def test_a_restart_waits_for_running_turns_and_outlives_the_controller(lab):
    vps = lab.host("vps", systemd=True)
    vps.configure_hermes(env=LISTENING)
    pid = vps.start_gateway(how="systemd")

    result = apply(lab, config={"approvals": {"mode": "manual"}})
    assert (changes(result), vps.gateway_pid()) == ([("create", "config", "approvals.mode")], pid)

    turn = turn_in_flight(vps)
    result = apply(lab, env={"ONE": "1"}, rollout={"drain_timeout": 1})
    assert (result["status"], reasons(result)) == ("refused", ["drain_timeout"])
    assert "ONE" not in env_of(vps)
    wait_until(lambda: not is_draining(vps))

    lab.inventory(fleet(vps={"hermes": {"env": {"ONE": "1", "TWO": "2"}}}))
    assert "ONE changed, TWO changed" in lab.ops("plan").stdout
    applying = lab.start_ops("apply")
    wait_until(lambda: is_draining(vps))
    applying.kill()
    assert vps.gateway_pid() == pid
    vps.model.release()
    assert "in flight" in finish(turn, check=True).stdout

    wait_until(lambda: vps.gateway_pid() not in (None, pid))
    wait_until(lambda: not vps.path(".hermes/.hermes-ops/journal.json").exists())
    restarted = vps.gateway_pid()
    assert apply(lab, env={"ONE": "1", "TWO": "2"})["status"] == "ok"
    assert vps.run("systemctl --user show -P MainPID hermes-gateway").stdout == f"{restarted}\n"
    assert not vps.path(".hermes/.drain_request.json").exists()


def test_a_listener_is_adopted_mended_closed_and_stopped(lab):
    vps = lab.host("vps")
    vps.configure_hermes(env=LISTENING)
    pid = vps.start_gateway()

    assert apply(lab, api_server=OPEN)["status"] == "ok"
    assert (vps.gateway_pid(), env_of(vps)["API_SERVER_KEY"]) == (pid, KEY)

    vps.run(f"sed -i s/{KEY}/{KEY[::-1]}/ .hermes/.env")
    result = apply(lab, api_server=OPEN)
    assert (result["status"], changes(result)[-1]) == ("changed", ("restart", "gateway", "gateway"))
    assert env_of(vps)["API_SERVER_KEY"] == KEY[::-1]

    for bind, reason in (("0.0.0.0", "wildcard_bind"), ("10.9.9.9", "no_address")):
        result = apply(lab, api_server=OPEN | {"bind": bind})
        assert (result["status"], reason in reasons(result)) == ("refused", True)

    assert apply(lab, api_server={"enabled": False})["status"] == "changed"
    assert (bool(vps.gateway_pid()), listens(vps)) == (True, False)
    assert apply(lab, api_server={"enabled": False})["status"] == "ok"

    assert apply(lab, gateway={"state": "stopped"})["status"] == "changed"
    assert vps.gateway_pid() is None
    assert apply(lab, env={"ONE": "1"})["status"] == "changed"
    assert vps.gateway_pid() is None


def test_a_port_that_is_written_where_hermes_does_not_read_it_is_reported_and_mended(lab):
    vps = lab.host("vps")
    misplaced = "platforms:\n  api_server:\n    enabled: true\n    port: 8643\n"
    vps.configure_hermes(config=misplaced, env="API_SERVER_KEY=0123456789abcdef-strong\n")
    vps.start_gateway()
    lab.inventory(fleet(vps={"hermes": {"api_server": {"enabled": True, "port": 8643}}}))

    assert "wanted 8643, listening on 8642" in lab.ops("plan").stdout
    assert lab.ops("apply").code == 0
    assert "127.0.0.1:8643" in vps.run("ss -ltn").stdout


def test_a_change_that_the_gateway_does_not_survive_is_undone(lab):
    vps = lab.host("vps", systemd=True)
    vps.configure_hermes(env=LISTENING)
    vps.start_gateway(how="systemd")
    guard = '[Service]\nExecStartPre=/bin/sh -c "! grep -q POISON %h/.hermes/.env"\n'
    vps.write(".config/systemd/user/hermes-gateway.service.d/guard.conf", guard)
    vps.run("systemctl --user daemon-reload")
    before = vps.read(".hermes/.env"), vps.read(".hermes/config.yaml")

    result = apply(lab, env={"POISON": "1"}, config={"timezone": "UTC"})

    assert (result["status"], result["changes"]) == ("failed", [])
    assert "Everything was put back." in failures(result)[0]["detail"]
    assert (vps.read(".hermes/.env"), vps.read(".hermes/config.yaml")) == before
    assert listens(vps)


def test_a_restart_that_is_not_ours_to_make_is_remembered(lab):
    vps = lab.host("vps")
    vps.configure_hermes()
    pid = vps.start_gateway()
    declared = {"gateway": {"supervisor": "external"}, "env": {"ONE": "1"}}

    assert reasons(apply(lab, **declared)) == ["restart_owed"]
    assert reasons(apply(lab, **declared)) == ["restart_owed"]
    assert vps.gateway_pid() == pid

    assert changes(apply(lab, env={"ONE": "1"})) == [("restart", "gateway", "gateway")]
    assert reasons(apply(lab, **declared)) == []


def test_a_system_unit_needs_root_and_files_stay_their_owners(lab):
    vps = lab.host("vps", systemd="system")
    vps.account("root")
    vps.configure_hermes()
    pid = vps.start_gateway(how="system")

    result = apply(lab, env={"ONE": "1"})
    assert (result["status"], vps.gateway_pid()) == ("refused", pid)
    assert "sudo systemctl restart hermes-gateway.service" in failures(result)[0]["fix"]

    result = apply(lab, {"ansible_user": "root"}, home=vps.hermes_home(), env={"ONE": "1"}, soul="Mine.")
    assert result["status"] == "changed", result
    main_pid = vps.run("systemctl show -P MainPID hermes-gateway").stdout
    assert int(main_pid) == vps.gateway_pid() != pid
    assert vps.run(f"find .hermes ! -user {vps.user}").stdout == ""


@pytest.mark.parametrize("linger", [True, False])
def test_another_accounts_user_unit_is_reached_through_sudo(lab, linger):
    admin = lab.host("vps", user="admin", sudo=True)
    bot = admin.account("bot")
    bot.configure_hermes()
    admin.run("mkdir -p /run/systemd/system /run/systemd/seats", root=True)
    if linger:
        bot.start_systemd()

    result = apply(lab, user="bot", **serving(admin)["hermes"])

    if linger:
        assert result["status"] == "changed", result
        assert bot.run("systemctl --user is-active hermes-gateway").stdout == "active\n"
    else:
        assert result["status"] == "refused"
        assert "loginctl enable-linger bot" in failures(result)[0]["fix"]
        assert "API_SERVER_KEY" not in env_of(bot)

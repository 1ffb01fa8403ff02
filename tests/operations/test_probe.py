"""What holds for real Hermes and for the double alike, then what only one of them can show."""

import pytest

from hermes_ops.hermes.failures import TRANSIENT
from tests.fleets import (
    BY_PROCESS,
    OPEN,
    applied,
    by_process,
    check,
    configured,
    dms,
    doubles,
    env_of,
    fleet,
    troubles,
)


def pair(lab, kind):
    """A caller and its hub, wired up, and a way to have the hub's provider fail."""
    if kind == "double":
        caller, hub = wired(lab)
        return caller.host, hub.host, lambda status: hub.switch(chat=f"error {status}")
    caller, hub = configured(lab, "caller", "hub")
    applied(lab, caller={"hermes": {"peers": ["hub"]}}, hub=by_process(hub))
    return caller, hub, hub.model.fail


def wired(lab, **switches):
    both = doubles(lab, "caller", "hub", **switches)
    applied(lab, caller={"hermes": {"peers": ["hub"]}}, hub=by_process(both[1].host))
    return both


@pytest.mark.parametrize("kind", ["real", "double"])
def test_the_contract(lab, kind):
    caller, hub, fail = pair(lab, kind)

    def along():
        run = lab.ops("probe", "--json", "--no-dm", "--limit", "caller")
        return [
            c["reason"]
            for c in run.json["hosts"]["caller"]["checks"]
            if c["target"] and c["status"] == "fail"
        ]

    first = lab.ops("dm", "--json", "--from", "caller", "hub", input="héllo $(id)\n").json
    assert first == {
        **first,
        "peer": "hub",
        "profile": None,
        "reply": "Message from 🤖 caller (@caller): héllo $(id)",
    }
    assert lab.ops("dm", "--json", "hub", "again").json["session_id"] == first["session_id"]
    probed = lab.ops("probe", "--json", "--bot-chat")
    assert first["session_id"] in check(probed, "caller", "dm")["detail"], probed.stdout
    assert probed.json["tokens"] > 0
    assert "caller     pass" in lab.ops("probe", "--no-dm").stdout.partition("FROM \\ TO  hub")[2]

    fail(402)
    failed = lab.ops("dm", "--json", "hub", "hello")
    assert (failed.code, failed.json["reply"], failed.json["reason"]) == (1, None, "provider_quota_limit")
    assert check(lab.ops("probe", "--json"), "caller", "dm")["transient"] is False

    # The gateway still has the key that it started with, and /health answers anyone.
    for host, name in ((hub, "API_SERVER_KEY"), (caller, "HERMES_PEER_HUB_KEY")):
        host.run(f"sed -i 's/^{name}=.*/{name}=new-0123456789abcdef/' .hermes/.env")
    assert along() == ["key_rejected"]
    assert troubles(lab.ops("status", "--json", "--limit", "hub"), "hub")["key_rejected"] == "fail"
    for port, reason in ((22, "not_hermes"), (1, "refused")):
        caller.run(f"sed -i -E 's/({hub.address}):[0-9]+/\\1:{port}/' .hermes/config.yaml")
        assert along() == [reason]
    hub.run(f"ip route add blackhole {caller.address}", root=True)
    assert along() == ["no_route"]


def test_a_host_whose_port_is_closed_takes_a_turn_through_its_cli(lab):
    (vps,) = configured(lab, "vps")
    vps.start_gateway()
    lab.inventory(fleet(vps={}))

    run = lab.ops("probe", "--json")
    assert [check(run, "vps", name)["status"] for name in ("gateway", "turn")] == ["pass", "pass"]
    assert check(lab.ops("preflight", "--json", "--doctor"), "vps", "bind")["status"] == "pass"
    vps.model.fail(401)
    assert troubles(lab.ops("probe", "--json"), "vps") == {"provider_auth_or_access": "fail"}


def test_identity_rests_on_the_tools_output_and_calls_go_past_any_proxy(lab):
    (vps,) = configured(lab, "vps")
    applied(lab, vps=by_process(vps))
    proxy = vps.model.base_url.removesuffix("/v1")
    vps.write(".bashrc", f"export HTTP_PROXY={proxy} http_proxy={proxy}\n")

    for command, reason in (("hostname; pwd", None), ("echo elsewhere; pwd", "wrong_machine")):
        vps.model.call_terminal(command)
        assert check(lab.ops("probe", "--json", "--identity"), "vps", "identity")["reason"] == reason
    vps.model.say("I am on vps, in /home/ops")
    assert check(lab.ops("probe", "--json", "--identity"), "vps", "identity")["reason"] == "no_tool_call"


@pytest.mark.parametrize(
    "switches", [{"hidden_chat": "findable"}, {"compresses": True}, {"peers_from_root": 1}]
)
def test_a_new_connection_is_proved_through_the_callers_own_peer_command(lab, switches):
    caller, hub = wired(lab, **switches)

    assert "-p default peer dm hub --json" in caller.calls()
    assert dms(lab.ops("probe", "--json", "--bot-chat", "--limit", "caller")) == {("caller", "hub"): "pass"}
    assert len(hub.messages()) == 2


def test_a_bot_chat_that_no_listing_shows_is_still_found(lab):
    _, hub = wired(lab)
    hub.switch(hidden_chat="unlisted")

    assert lab.ops("dm", "hub", "hello").stdout == "hello\n"


def test_only_what_hermes_would_retry_is_sent_twice(lab):
    _, hub = wired(lab)
    cases = {
        "queued": ("queued", 1),
        "error 429": ("provider_rate_limit", 2),
        "error 401": ("provider_auth_or_access", 1),
        "refused runtime_offline": ("runtime_offline", 2),
        "refused agent_blocked": ("agent_blocked", 1),
    }
    for behaviour, (reason, times) in cases.items():
        hub.switch(chat=behaviour)
        run = lab.ops("dm", "--json", "--retry", "hub", behaviour)
        assert (run.code, run.json["reason"], hub.messages().count(behaviour)) == (1, reason, times)
        assert ("needs attention" in run.stderr) == (reason not in TRANSIENT)


def test_a_message_fans_out_to_a_group_and_many_probes_need_consent(lab):
    members = doubles(lab, *"abcde")
    lab.inventory({"mesh": {"hosts": {m.host.name: by_process(m.host, peers=["mesh"]) for m in members}}})
    assert lab.ops("apply").code == 0

    run = lab.ops("dm", "--json", "--from", "a", "mesh", "all hands")
    assert {name: host["reply"][-9:] for name, host in run.json["hosts"].items()} == dict.fromkeys(
        "bcde", "all hands"
    )
    refused = lab.ops("probe")
    assert (refused.code, "25 model turns" in refused.stderr) == (2, True)
    assert len(dms(lab.ops("probe", "--json", "--yes"))) == 20


def test_a_platform_that_is_down_and_a_wrong_profile_are_told_apart(lab):
    (vps,) = doubles(lab, "vps", telegram="connected")
    vps.configure("coder")
    coder = {"gateway": BY_PROCESS, "api_server": OPEN | {"port": 8643}, "peers": ["vps"]}
    applied(lab, vps=by_process(vps.host, profiles={"coder": coder}))
    assert check(lab.ops("probe", "--json"), "vps", "isolation", profile="default")["status"] == "pass"

    key = env_of(vps.host, "coder")["API_SERVER_KEY"]
    vps.host.run("sed -i s/8642/8643/ .hermes/profiles/coder/config.yaml")
    vps.host.write(".hermes/profiles/coder/.env", f"HERMES_PEER_VPS_KEY={key}\n", append=True)
    vps.switch(telegram="retrying")
    lab.ops("restart")

    assert troubles(lab.ops("probe", "--json"), "vps") == {"wrong_profile": "fail", "platform_down": "fail"}


def test_a_bot_chat_far_down_the_listing_takes_the_next_message_too(lab):
    (vps,) = configured(lab, "vps")
    applied(lab, vps=by_process(vps))
    first = lab.ops("dm", "--json", "vps", "hi").json["session_id"]
    fill = """import sqlite3, time
with sqlite3.connect(".hermes/state.db") as db:
    rows = [(f"s{n}", time.time() + 60) for n in range(450)]
    db.executemany("insert into sessions (id, source, started_at) values (?, 'cli', ?)", rows)
    print(db.execute("select count(*) from sessions").fetchone()[0])"""
    sessions = vps.run(["python3", "-c", fill]).stdout

    assert lab.ops("dm", "--json", "vps", "again").json["session_id"] == first
    assert vps.run(["python3", "-c", fill.replace("450", "0")]).stdout == sessions

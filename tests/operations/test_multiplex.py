import pytest

from tests.fleets import (
    BY_PROCESS,
    OPEN,
    applied,
    by_process,
    check,
    config_of,
    configured,
    dms,
    doubles,
    env_of,
    fleet,
    statuses,
    troubles,
)

BOTH = {("a", "b"): "pass", ("a", "b-coder"): "pass"}


def declared(b, multiplex, **coder):
    coder = {"gateway": BY_PROCESS, "api_server": OPEN | {"port": 8643}, **coder}
    hub = by_process(b, gateway=BY_PROCESS | {"multiplex": multiplex}, profiles={"coder": coder})
    return {"a": {"hermes": {"peers": ["b", "b/coder"]}}, "b": hub}


def there_and_back(lab, a, b, **coder):
    assert dms(applied(lab, **declared(b, False))) == BOTH

    lab.inventory(fleet(**declared(b, True, **coder)))
    run = lab.ops("apply", "--json", "--limit", "b")
    assert (run.code, dms(run)) == (0, {("a", "b-coder"): "pass"}), run.stdout
    assert config_of(a)["bot_peers"]["b-coder"]["url"] == f"http://{b.address}:8642/p/coder"
    assert b.gateway_pid("coder") is None
    assert statuses(lab.ops("apply", "--json")) == {"a": "ok", "b": "ok"}
    yield lab.ops("probe", "--json")

    assert dms(applied(lab, **declared(b, False))) == {("a", "b-coder"): "pass"}
    assert config_of(a)["bot_peers"]["b-coder"]["url"] == f"http://{b.address}:8643"
    assert statuses(lab.ops("apply", "--json")) == {"a": "ok", "b": "ok"}


def test_on_019_a_multiplexed_profile_shares_the_key_only_by_its_override(lab):
    a, b = configured(lab, "a", "b")
    b.configure_hermes("coder")
    lab.inventory(fleet(**declared(b, True)))
    assert troubles(lab.ops("apply", "--json", "--limit", "b"), "b")["shared_key"] == "fail"

    for probe in there_and_back(lab, a, b, allow=["shared_key"]):
        assert (probe.code, dms(probe)) == (0, BOTH), probe.stdout
        assert b.model.turns[-1].key == b.provider_key("coder")


@pytest.mark.parametrize("by_default", [False, True])
def test_on_newer_hermes_each_multiplexed_profile_keeps_its_own_key(lab, by_default):
    a, b = doubles(lab, "a", "b", multiplex_by_default=by_default)
    b.configure("coder")

    for probe in there_and_back(lab, a.host, b.host):
        assert (probe.code, dms(probe)) == (0, BOTH), probe.stdout
        assert check(probe, "b", "isolation", profile="coder")["status"] == "pass"
        assert env_of(a.host)["HERMES_PEER_B_CODER_KEY"] != env_of(a.host)["HERMES_PEER_B_KEY"]
        assert lab.ops("rotate", "--limit", "b").code == 0


def test_a_profile_that_the_gateway_skips_is_not_taken_for_a_bad_key(lab):
    _, b = doubles(lab, "a", "b")
    b.configure("coder")
    applied(lab, **declared(b.host, True))
    b.configure("coder", env=f"API_SERVER_KEY={env_of(b.host, 'coder')['API_SERVER_KEY']}\n")
    lab.ops("restart")

    assert troubles(lab.ops("probe", "--json", "--no-dm"), "a") == {"profile_not_served": "fail"}
    assert lab.ops("apply").code == 0
    assert config_of(b.host, "coder")["platforms"] == {"api_server": {"enabled": False}}

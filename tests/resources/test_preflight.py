import pytest

from tests.fleets import check, troubles

KEY = "API_SERVER_KEY=0123456789abcdef-strong\n"
LOCAL = {"enabled": True, "port": 18642}


def preflight(box, api_server=None, **hermes):
    box.declare(api_server=LOCAL | (api_server or {}), gateway={"supervisor": "process"}, **hermes)
    return box.ops("preflight", "--json")


def test_a_sound_host_passes_every_check_and_is_left_as_it_is(box):
    run = preflight(box)

    assert (run.code, troubles(run, "box")) == (0, {})
    assert list(box.home.iterdir()) == []


@pytest.mark.parametrize(
    ("files", "api_server", "guard"),
    [
        ({}, {"bind": "0.0.0.0", "firewall": "external", "allow_from": "10.0.0.1"}, "wildcard_bind"),
        ({"config.yaml": "approvals: {mode: off}"}, {}, "bypassed_approvals"),
        ({"config.yaml": "HERMES_YOLO_MODE: 1"}, {}, "bypassed_approvals"),
        ({".env": "export HERMES_YOLO_MODE=True"}, {}, "bypassed_approvals"),
        ({".env": "API_SERVER_CORS_ORIGINS=*"}, {}, "open_cors"),
        ({"profiles/twin/.env": f"{KEY}API_SERVER_PORT=18642"}, {}, "port_clash"),
        ({}, {"url": "http://10.0.0.1:9119"}, "serve_port"),
    ],
)
def test_each_guard_stops_an_apply_and_has_its_own_override(box, files, api_server, guard):
    for name, text in files.items():
        box.write(name, text).chmod(0o600)

    assert troubles(preflight(box, api_server), "box") == {guard: "fail"}
    refused = box.ops("apply", "--json")
    assert (refused.json["hosts"]["box"]["status"], troubles(refused, "box")[guard]) == ("refused", "fail")
    assert troubles(preflight(box, api_server, allow=[guard]), "box") == {guard: "warn"}


def test_a_short_key_is_named_as_the_cause(box):
    box.write(".env", "API_SERVER_ENABLED=true\nAPI_SERVER_KEY=letmein\n")

    run = preflight(box)

    assert "shorter than the 16 characters" in check(run, "box", "key", status="fail")["detail"]
    assert "letmein" not in run.stdout
    assert preflight(box, {"key": "letmein"}).code == 2


def test_a_peer_made_by_hand_that_points_at_serve_is_reported(box):
    box.write("config.yaml", "bot_peers: {vps: {url: 'http://10.0.0.2:9119'}}")

    assert troubles(preflight(box), "box") == {"serve_port": "warn"}


def test_with_nothing_declared_it_asks_whether_the_port_could_be_opened(box):
    run = box.ops("preflight", "--json")

    assert check(run, "box", "bind")["status"] == "pass"
    assert "bug" not in troubles(run, "box")

import json

import pytest

from tests.fleets import check, troubles

KEY = "0123456789abcdef-strong"
LOGIN = json.dumps({"providers": {"nous": {"refresh_token": "marked-refresh-token"}}})


def audit(box, files, **hermes):
    for name, text in files.items():
        box.write(name, text).chmod(0o600)
    box.declare(**hermes)
    run = box.ops("audit", "--json")
    assert "marked" not in run.stdout
    return run


@pytest.mark.parametrize(
    ("files", "reason", "status"),
    [
        ({".env": f"API_SERVER_KEY={KEY}\nAPI_SERVER_HOST=0.0.0.0"}, "wildcard_bind", "fail"),
        ({".env": f"API_SERVER_KEY={KEY}\nAPI_SERVER_HOST=8.8.4.4"}, "public_bind", "fail"),
        ({".env": "API_SERVER_KEY=marked"}, "weak_key", "fail"),
        ({".env": f"API_SERVER_KEY={KEY}", "profiles/a/.env": f"API_SERVER_KEY={KEY}"}, "shared_key", "fail"),
        ({".env": f"API_SERVER_KEY={KEY}\nAPI_SERVER_CORS_ORIGINS=*"}, "open_cors", "fail"),
        ({"config.yaml": "model: {api_key: marked-secret, key_env: X}"}, "secret_in_config", "warn"),
        (
            {"config.yaml": "mcp_servers: {a: {env: {AWS_SECRET_ACCESS_KEY: marked}}}"},
            "secret_in_config",
            "warn",
        ),
        ({"profiles/a/config.yaml": "HERMES_YOLO_MODE: true"}, "bypassed_approvals", "fail"),
        ({".env": "HERMES_PEER_OLD_KEY=marked"}, "orphaned_key", "warn"),
        ({"config.yaml": "bot_peers: {x: {url: 'http://10.0.0.9:8642'}}"}, "undeclared_peer", "warn"),
        ({"auth.json": LOGIN, "profiles/a/auth.json": LOGIN + "\n"}, "shared_login", "fail"),
        (
            dict.fromkeys(("config.yaml", "profiles/a/config.yaml"), "terminal: {cwd: ~/src}"),
            "shared_folder",
            "warn",
        ),
        ({"cron/jobs.json": '{"jobs": [{"id": "1", "name": "digest"}]}'}, "sleeping_routines", "warn"),
    ],
)
def test_an_unsafe_setting_is_found_though_it_is_not_declared(box, files, reason, status):
    assert troubles(audit(box, files, sleeps=True), "box") == {reason: status}


def test_a_cloned_messaging_token_is_named_with_both_profiles_and_a_shared_model_key_is_not(box):
    env = "TELEGRAM_BOT_TOKEN=111:marked\nOPENROUTER_API_KEY=marked-too\n"

    run = audit(box, {".env": env, "profiles/twin/.env": env})

    assert (
        check(run, "box", "shared_token", profile="default")["detail"]
        == "TELEGRAM_BOT_TOKEN is also that of box/twin."
    )
    assert "OPENROUTER" not in run.stdout


def test_a_loose_mode_is_found(box):
    box.write(".env", "A=marked").chmod(0o644)

    assert "chmod 600" in check(audit(box, {}), "box", "loose_mode")["fix"]


def test_who_can_really_reach_whom_follows_the_keys_and_not_the_names(box):
    hosts = {}
    for name, called in (("a", "b"), ("b", "c"), ("c", "nobody")):
        box.write(f"../{name}/.env", f"API_SERVER_KEY={KEY}{name}\nANY_NAME={KEY}{called}\n").chmod(0o600)
        hosts[name] = {"ansible_connection": "local", "hermes": {"home": f"~/{name}"}}
    (box.folder / "inventory.yml").write_text(json.dumps({"all": {"hosts": hosts}}))

    run = box.ops("audit", "--json")

    assert run.json["hosts"]["a"]["reach"] == {"direct": ["b"], "indirect": ["c"]}
    assert troubles(run, "a") == {"undeclared_reach": "warn"}
    assert (
        'hermes_ops_findings{command="audit",host="a",severity="medium"} 1'
        in box.ops("audit", "--prometheus").stdout
    )

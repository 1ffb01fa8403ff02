import json

import pytest
import yaml

from tests.fleets import configured, dms, statuses, troubles

SOUL = "I answer {{ 7 * 7 }} and {% raw %}.\n"


def test_hosts_built_by_hand_import_with_their_peers_and_plan_shows_no_change(lab):
    vps, mac = configured(lab, "vps", systemd=True)[0], lab.laptop
    keys = {host: f"marked-key-of-{host.name}-0123456789" for host in (vps, mac)}
    for host, name, far, url in ((vps, "my-mac", mac, mac.address), (mac, "prod", vps, "vps")):
        listener = f"API_SERVER_KEY={keys[host]}\nAPI_SERVER_HOST={host.address}\n"
        peers = (
            f"bot_peers:\n  {name}: {{url: 'http://{url}:8642'}}\n  friend: {{url: 'http://10.9.9.9:8642'}}\n"
        )
        host.configure_hermes(
            config=peers, env=f"{listener}HERMES_PEER_{name.upper().replace('-', '_')}_KEY={keys[far]}\n"
        )
    vps.configure_hermes("ops")
    vps.write(".hermes/profiles/ops/SOUL.md", SOUL)
    vps.write(".hermes/SOUL.md", f"Use {vps.provider_key()}.\n")
    vps.hermes("-p ops cron create 'every 2h' 'Look around.' --name '[bot:ops] patrol'")
    pids = [vps.start_gateway(how="systemd"), mac.start_gateway()]

    run = lab.ops("import", "local", "ops@vps:22", "-o", "inventory.yml")

    text = mac.read("fleet/inventory.yml")
    assert run.code == 0, run
    assert not any(secret in text + repr(run) for secret in ("marked", "sk-stub"))
    assert not vps.path(".hermes/.hermes-ops").exists()
    assert all(part in text for part in ("patrol", "name: prod", "name: my-mac", "the peer friend")), text
    assert "STUB_KEY: {required: true}" in text.partition("  hosts:")[0]
    assert lab.ops("plan", "--exit-code").code == 0
    assert statuses(lab.ops("apply", "--json")) == {"local": "ok", "vps": "ok"}
    assert [vps.gateway_pid(), mac.gateway_pid(), vps.read(".hermes/profiles/ops/SOUL.md")] == [*pids, SOUL]
    assert dms(lab.ops("probe", "--json")) == {("local", "prod"): "pass", ("vps", "my-mac"): "pass"}
    assert (lab.ops("import", "vps").code, mac.read("fleet/inventory.yml")) == (2, text)


def test_desktops_registry_gives_its_hosts_and_none_of_its_secrets(box):
    remote = {
        "id": "1",
        "kind": "remote",
        "label": "Home Lab",
        "url": "https://u:marked@lab.invalid:9119?t=marked",
    }
    cloud = {"id": "2", "kind": "cloud", "label": "Cloud", "url": "https://cloud.invalid", "token": "marked"}
    box.write(
        "gateway-connections.json",
        json.dumps({"connections": [{"id": "local", "kind": "local"}, remote, cloud]}),
    )

    run = box.ops("import", "-o", "-")

    hosts = yaml.safe_load(run.stdout)["all"]["hosts"]
    assert list(hosts) == ["local", "home-lab", "cloud"]
    assert hosts["home-lab"]["hermes"] == {"serve": {"url": "https://lab.invalid:9119"}}
    assert "marked" not in repr(run)


def test_what_would_not_hold_is_left_out_with_a_note_and_a_long_soul_gets_a_file(box):
    job = {
        "id": "1",
        "name": "[bot:default] once",
        "prompt": "Go.",
        "schedule": {"kind": "once", "run_at": "2030-01-01"},
    }
    box.write("cron/jobs.json", json.dumps({"jobs": [job]}))
    box.write("config.yaml", "terminal: {cwd: /nowhere}\napprovals: {mode: off}\n")
    box.write("SOUL.md", SOUL * 20)
    box.write("../hosts.ini", "[all]\nbox ansible_connection=local other=1\n")

    run = box.ops("import", "-i", "hosts.ini", "-o", "new/fleet.yml", "--json")

    text = box.read("../new/fleet.yml")
    assert troubles(run, "box") == {"left_out": "warn"}, run.stdout
    assert ("# Left out: routines.once" in text, "# Left out: config.terminal" in text) == (True, True), text
    assert box.ops("plan", "-i", "new/fleet.yml", "--exit-code").code == 0


@pytest.mark.parametrize(
    "secret",
    [
        "https://api.telegram.invalid/bot123456789:" + "A1" * 18,
        "https://hooks.invalid/services/T0/B0/" + "x7" * 12,
        "curl 'https://a.invalid/?api_key=9f8e7d6c5b4a'",
        "password: Hunter2Hunter2",
    ],
)
def test_a_soul_that_seems_to_hold_a_secret_stays_on_its_host(box, secret):
    box.write("SOUL.md", f"Use ${{HOME}} and {secret} to report.\n")

    run = box.ops("import", "local", "-o", "-")

    assert (secret in repr(run), "seems to hold a secret" in run.stdout) == (False, True)

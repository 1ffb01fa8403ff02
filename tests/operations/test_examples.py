import json
import os
import pty

import jsonschema
import pytest
import yaml

from hermes_ops.inventory import json_schema
from hermes_ops.inventory.load import load
from hermes_ops.shipped import INVENTORIES
from tests.fleets import applied, by_process, check, configured, dms, statuses
from tests.lab import wait_until
from tests.lab.account import finish

EXAMPLES = [path for path in sorted(INVENTORIES.iterdir()) if path.stem not in ("demo", "inventory.schema")]


def adapted(name, vps):
    text = (INVENTORIES / name).read_text().replace("vps.example.net", "vps").replace("my-macbook", "laptop")
    return text.replace("100.64.0.2", vps.address).replace("100.64.0.1", "10.77.0.1")


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_an_example_loads_and_fits_the_json_schema(path):
    assert load(path).hosts
    jsonschema.validate(
        yaml.safe_load((path / "hosts.yml" if path.is_dir() else path).read_text()), json_schema.document()
    )


def test_the_shipped_json_schema_is_the_current_one_and_catches_a_slip():
    shipped = json.loads((INVENTORIES / "inventory.schema.json").read_text())

    assert shipped == json_schema.document(), (
        "hermes-ops inventory --schema >inventories/inventory.schema.json"
    )
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"all": {"vars": {"hermes": {"api_servr": {}}}}}, shipped)


def test_the_mac_and_vps_example_is_rolled_out_phase_by_phase(lab):
    (vps,) = configured(lab, "vps", systemd=True, sudo=True)
    lab.laptop.configure_hermes()
    lab.laptop.run("mkdir ~/src")
    lab.inventory(adapted("mac-and-vps.yml", vps))
    env = {"HERMES_SERVE_PASSWORD": "correct-horse"}

    early = lab.ops("run", "rollout", "--skip-tags", "peers", env=env)
    assert early.code == 0, early.stdout
    assert [port in vps.run("ss -ltn").stdout for port in (":9119", ":8642")] == [True, False]
    last = lab.ops("run", "rollout", "--tags", "peers", "--json", env=env)
    assert (last.code, dms(last)) == (0, {("mac", "vps"): "pass"}), last.stdout
    assert statuses(lab.ops("apply", "--json", env=env)) == {"mac": "ok", "vps": "ok"}
    assert (
        statuses(lab.ops("run", "rollout", "--tags", "base,bots", "--json", "--check", env=env))["vps"]
        == "ok"
    )

    handles = [bot["handle"] for bot in lab.ops("roster", "--json").json["bots"]]
    assert handles == ["@hermes-mac", "@mac-dev", "@reviewer", "@hermes-vps", "@monitor-vps", "@ops-vps"]
    jobs = vps.read(".hermes/profiles/ops-vps/cron/jobs.json")
    trial = lab.ops("routines", "run", "vps/ops-vps", "digest")
    assert (trial.code, "last night's logs" in trial.stdout) == (0, True), trial
    assert json.loads(vps.read(".hermes/profiles/ops-vps/cron/jobs.json"))["jobs"] == json.loads(jobs)["jobs"]
    assert "vps/ops-vps      digest   0 8 * * *" in lab.ops("routines", "list").stdout


def test_the_one_vps_example_probes_a_serve_that_it_cannot_see(lab):
    (vps,) = configured(lab, "vps", systemd=True)
    other = vps.account("other")
    login = "HERMES_DASHBOARD_BASIC_AUTH_USERNAME=a\nHERMES_DASHBOARD_BASIC_AUTH_PASSWORD=b\n"
    other.configure_hermes(env=login)
    other.start_daemon(f"exec ~/.local/bin/hermes serve --host {vps.address}")
    wait_until(lambda: ":9119" in vps.run("ss -ltn").stdout)
    lab.inventory(adapted("one-vps.yml", vps))

    assert lab.ops("apply").code == 0
    run = lab.ops("probe", "--json")

    assert (run.code, check(run, "vps", "serve_status")["status"]) == (0, "pass"), run.stdout
    assert ":8642" not in vps.run("ss -ltn").stdout


def test_skills_toolsets_and_the_bot_chat_are_read_back_from_the_gateway(lab):
    (vps,) = configured(lab, "vps")
    for name in ("deploy", "chess"):
        lab.laptop.write(
            f"fleet/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: D.\n---\nSteps.\n"
        )
    config = {"platform_toolsets": {"api_server": ["terminal"]}}
    applied(lab, vps=by_process(vps, skills=["deploy"]))

    run = applied(
        lab,
        vps=by_process(vps, bot=True, config=config, skills={"install": ["chess"], "disable": ["deploy"]}),
    )

    assert [check(run, "vps", name)["status"] for name in ("skills", "toolsets", "bot_chat")] == [
        "pass"
    ] * 3, run.stdout


def test_a_login_runs_on_its_host_with_the_terminal(lab):
    (vps,) = configured(lab, "vps")
    vps.run("rm .local/bin/hermes")
    vps.write(".local/bin/hermes", '#!/bin/sh\n[ -t 0 ] && echo "$@" >~/asked\n', mode=0o755)
    applied(lab, vps={"hermes": {"profiles": {"ops": {"config": {"model": {"provider": "nous"}}}}}})
    assert lab.ops("login", "vps/ops").code == 2
    keyboard, terminal = pty.openpty()

    run = finish(lab.start_ops("login", "vps/ops", stdin=terminal))

    os.close(keyboard)
    assert (run.code, vps.read("asked")) == (0, "-p ops auth add nous\n"), run

"""Updates of real Hermes, under systemd."""

import zipfile

from tests.fleets import applied, check, configured, fleet, serving, statuses, troubles
from tests.lab import wait_until
from tests.lab.account import finish


def rows(run):
    return {
        name: tuple(host["update"][key] for key in ("result", "from", "to"))
        for name, host in run.json["hosts"].items()
    }


def publish_a_release_that_cannot_chat(host):
    """0.19.0 under a later number, with its chat route broken."""
    (wheel,) = host.path("/opt/wheelhouse").glob("hermes_agent-0.19.0-*.whl")
    with (
        zipfile.ZipFile(wheel) as good,
        zipfile.ZipFile(wheel.with_name(wheel.name.replace("0.19.0", "0.19.1")), "w") as bad,
    ):
        for name in good.namelist():
            content = good.read(name)
            if name.endswith(("METADATA", "RECORD", "hermes_cli/__init__.py")):
                content = content.replace(b"0.19.0", b"0.19.1")
            if name == "gateway/platforms/api_server.py":
                content += b"\nAPIServerAdapter._run_agent = None\n"
            bad.writestr(name.replace("0.19.0", "0.19.1"), content)


def test_an_update_waits_for_the_turn_in_flight_and_a_pin_takes_it_back(lab):
    (vps,) = configured(lab, "vps", hermes="0.18.2", private_install=True, systemd=True)
    applied(lab, vps=serving(vps, serve={"enabled": True}))
    old = vps.gateway_pid()

    preview = lab.ops("update", "--check", "--json")
    assert rows(preview) == {"vps": ("available", "0.18.2", "0.19.0")}
    assert vps.gateway_pid() == old

    vps.model.call_terminal("while [ ! -e /tmp/go ]; do sleep 0.1; done; echo finished")
    in_flight = lab.start_ops("dm", "vps", "take your time")
    wait_until(lambda: any("/tmp/go" in line for line in vps.processes()))
    vps.model.echo()
    updating = lab.start_ops("update", "--json")
    wait_until(vps.path(".hermes/.drain_request.json").exists)
    assert vps.gateway_pid() == old
    vps.run("touch /tmp/go")
    up = finish(updating)

    assert finish(in_flight).code == 0
    assert (up.code, rows(up)) == (0, {"vps": ("updated", "0.18.2", "0.19.0")}), up.stdout
    assert check(up, "vps", "dm")["status"] == "pass"
    assert vps.gateway_pid() != old
    assert "0.19.0" in check(lab.ops("status", "--json"), "vps", "serve_status")["detail"]
    assert rows(lab.ops("update", "--json")) == {"vps": ("current", "0.19.0", "0.19.0")}

    # apply only reports a pin.
    pinned = applied(lab, vps=serving(vps, serve={"enabled": True}, install={"version": "0.18.2"}))
    assert (statuses(pinned), troubles(pinned, "vps")) == ({"vps": "ok"}, {"off_pin": "warn"})
    assert rows(lab.ops("update", "--json")) == {"vps": ("updated", "0.19.0", "0.18.2")}
    assert rows(lab.ops("update", "--json")) == {"vps": ("pinned", "0.18.2", "0.18.2")}


def test_a_release_that_cannot_answer_a_dm_stops_at_the_canary(lab):
    first, second = configured(lab, "first", "second", private_install=True, systemd=True)
    for host in (first, second):
        publish_a_release_that_cannot_chat(host)
        host.run("/opt/hermes/venv/bin/python -m pip uninstall -qy pip")  # as uv leaves an environment
    applied(lab, first=serving(first), second=serving(second))
    untouched = second.gateway_pid()

    run = lab.ops("update", "--json", "--canary", "1")

    assert rows(run) == {
        "first": ("rolled back", "0.19.0", "0.19.0"),
        "second": ("skipped", "0.19.0", "0.19.0"),
    }, run.stdout
    assert (run.code, statuses(run)) == (1, {"first": "failed", "second": "skipped"})
    assert [c["status"] for c in run.json["hosts"]["first"]["checks"] if c["name"] == "dm"] == [
        "fail",
        "pass",
    ]
    assert second.gateway_pid() == untouched
    assert lab.ops("status").code == 0
    assert not first.path("/opt/hermes/venv/.hermes-ops-previous").exists()


def test_an_install_that_is_not_ours_to_write_is_refused_with_its_command(lab):
    configured(lab, "vps")
    lab.inventory(fleet(vps={}, cloud={"hermes": {"install": {"method": "cloud"}}}))

    run = lab.ops("update", "--json", "--to", "0.18.2")

    assert statuses(run) == {"vps": "refused", "cloud": "skipped"}
    assert "hermes-agent[" in check(run, "vps", "update")["fix"]
    assert "homeassistant" in check(run, "vps", "update")["fix"]


def test_apply_takes_a_bare_host_to_a_probed_member(lab):
    vps = lab.host("vps", private_install=True, systemd=True)
    vps.run("rm .local/bin/hermes")
    vps.configure_hermes()
    lab.inventory(fleet(vps=serving(vps)))
    assert "install: {method: git}" in check(lab.ops("apply", "--json"), "vps", "hermes")["fix"]

    run = applied(lab, vps=serving(vps, install={"method": "pip", "version": "0.19.0"}))

    assert run.json["hosts"]["vps"]["changes"][0]["note"] == "0.19.0, installed with pip"
    assert check(run, "vps", "dm")["status"] == "pass"
    assert statuses(lab.ops("apply", "--json")) == {"vps": "ok"}

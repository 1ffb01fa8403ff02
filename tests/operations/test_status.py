from tests.doubles import launchctl
from tests.fleets import applied, by_process, configured, doubles, fleet, serving, troubles
from tests.lab import wait_until

UNIT = (
    "[Service]\nUser=ops\nExecStart=/home/ops/.local/bin/hermes gateway run\nRestart=always\nRestartSec=2\n"
)


def test_status_costs_no_turn_and_fails_on_drift_and_on_a_dead_gateway(lab):
    (vps,) = configured(lab, "vps")
    applied(lab, vps=by_process(vps, config={"timezone": "UTC"}))
    turns = len(vps.model.turns)

    run = lab.ops("status")
    assert run.code == 0, run
    assert f"pid {vps.gateway_pid()}, {vps.address}:8642" in run.stdout
    assert 'hermes_ops_host_ok{command="status",host="vps"} 1' in lab.ops("status", "--prometheus").stdout

    watching = lab.start_ops("status", "--watch", "--interval", "0.2")
    assert "HOST" in watching.stdout.readline()
    vps.run(f"kill -9 {vps.gateway_pid()}")
    assert any("No gateway is running" in line for line in watching.stdout)
    watching.kill()
    assert troubles(lab.ops("status", "--json"), "vps").keys() >= {"not_running", "drift"}
    assert len(vps.model.turns) == turns


def test_a_stray_gateway_and_the_unit_that_loops_beside_it_are_both_reported(lab):
    (vps,) = configured(lab, "vps", systemd="system")
    stray = vps.start_gateway()
    vps.write("/etc/systemd/system/hermes.service", UNIT, root=True)
    vps.run("systemctl start hermes", root=True)
    lab.inventory(fleet(vps={"hermes": {"gateway": {"state": "running"}}}))

    run = wait_until(lambda: "restart_loop" in (seen := lab.ops("status", "--json")).stdout and seen)

    assert troubles(run, "vps")["stray_process"] == "fail"
    assert f"Process {stray}" in run.stdout


def test_a_launchd_job_is_controlled_in_the_domain_that_holds_it(lab):
    (mac,) = (each.host for each in doubles(lab, "mac"))
    launchctl.install(mac, logged_in=False)
    assert troubles(applied(lab, mac=serving(mac)), "mac")["needs_login"] == "warn"
    old = mac.gateway_pid()
    mac.run("mkdir .launchd/gui")  # someone logs in at the screen

    assert [lab.ops(command).code for command in ("restart", "status")] == [0, 0]
    assert launchctl.jobs(mac) == ["user/ai.hermes.gateway"]
    assert mac.gateway_pid() != old

"""Faults that are a state of the host, and not a moment in a run."""

import os

import pytest

from tests.doubles.hermes import NewerHermes
from tests.fleets import applied, by_process, doubles, env_of, fleet, statuses, troubles
from tests.lab import wait_until

UNIT = """[Service]
ExecStart=/home/ops/.local/bin/hermes gateway run --replace
Restart=always
{}[Install]
WantedBy=default.target
"""


def test_a_disk_that_is_really_full_changes_nothing(lab):
    host = lab.host("vps", hermes=None)
    host.run(
        f"mkdir {host.home}/.hermes && mount -t tmpfs -o size=2m,uid={host.uid} small {host.home}/.hermes",
        root=True,
    )
    NewerHermes(host)
    applied(lab, vps=by_process(host))
    before = host.read(".hermes/.env"), host.gateway_pid()
    host.run("cat /dev/zero >.hermes/ballast", check=False)
    lab.inventory(fleet(vps=by_process(host, env={"NEW": "x"})))

    for command in ("apply", "rotate", "backup"):
        run = lab.ops(command)
        assert (run.code, "No space left on device" in run.stdout, "bug" in run.stdout) == (1, True, False), (
            run
        )
        assert (host.read(".hermes/.env"), host.gateway_pid()) == before
    host.run("rm .hermes/ballast")
    assert lab.ops("apply").code == 0


def test_a_host_that_accepts_and_says_nothing_fails_alone(lab):
    _, mute = (each.host for each in doubles(lab, "well", "mute"))
    mute.start_daemon(
        ["python3", "-c", "import socket, time; s = socket.create_server(('', 2222)); time.sleep(60)"]
    )
    wait_until(lambda: ":2222" in mute.run("ss -ltn").stdout)
    lab.laptop.write(".ssh/known_hosts", f"[{mute.address}]:2222 {mute.host_key}\n", append=True)
    lab.inventory(
        fleet(well={"hermes": {"description": "x"}}, mute={"ansible_port": 2222, "ansible_timeout": 1})
    )

    assert statuses(lab.ops("apply", "--json")) == {"well": "changed", "mute": "unreachable"}


def test_two_units_that_serve_one_home_are_both_named_and_no_third_is_added(lab):
    vps = NewerHermes(lab.host("vps", hermes=None, systemd="system")).host
    vps.write("/etc/systemd/system/hermes.service", UNIT.format("User=ops\n"), root=True)
    vps.write(".config/systemd/user/forgotten.service", UNIT.format(""))
    vps.run("systemctl enable --now hermes", root=True)
    vps.run("systemctl --user enable --now forgotten")
    wait_until(vps.gateway_pid)
    lab.inventory(fleet(vps={"hermes": {"gateway": {"state": "running"}}}))

    for command in ("status", "apply"):
        run = lab.ops(command, "--json")
        assert troubles(run, "vps")["competing_units"] == "fail"
        assert "forgotten.service and systemd system unit hermes.service" in run.stdout
    assert not vps.path(".config/systemd/user/hermes-gateway.service").exists()


def test_a_host_gets_no_key_but_its_declared_peers_whatever_it_claims(lab):
    rogue, hub = (each.host for each in doubles(lab, "rogue", "hub"))
    applied(lab, hub=by_process(hub), rogue=by_process(rogue, peers=[]))
    claim = f"bot_peers: {{hub: {{url: 'http://{hub.address}:8642'}}}}\n"
    rogue.write(".hermes/config.yaml", claim, append=True)
    rogue.write(".hermes/.env", "HERMES_PEER_HUB_KEY=stale\n", append=True)

    assert [lab.ops(*words).code for words in (["apply"], ["rotate", "--limit", "hub"])] == [0, 0]
    assert env_of(rogue)["HERMES_PEER_HUB_KEY"] == "stale"


# Waiting out a gateway that hangs takes two minutes, so only the long mode does.
@pytest.mark.parametrize(
    ("start", "reason"),
    [("fails", "start_failed"), *[("hangs", "start_timeout")] * ("FAULT_POINTS" in os.environ)],
)
def test_a_release_whose_gateway_does_not_come_up_is_taken_back(lab, start, reason):
    (vps,) = doubles(lab, "vps")
    applied(lab, vps=by_process(vps.host))
    vps.publish("0.21.0", start=start)

    assert troubles(lab.ops("update", "--json"), "vps") == {reason: "fail"}
    assert vps.running_commit() == vps.first


def test_a_gateway_that_is_hung_refuses_a_restart_with_nothing_changed(lab):
    (vps,) = (each.host for each in doubles(lab, "vps"))
    running = {"state": "running", "supervisor": "process"}
    applied(lab, vps={"hermes": {"gateway": running}})
    vps.run(f"kill -STOP {vps.gateway_pid()}")
    lab.inventory(fleet(vps={"hermes": {"gateway": running, "env": {"NEW": "x"}}}))

    assert troubles(lab.ops("apply", "--json"), "vps") == {"no_drain": "fail"}
    assert (vps.read(".hermes/.env"), vps.path(".hermes/.drain_request.json").exists()) == ("", False)

"""A laptop and a server, set up by hand, end with both directions answering a real DM."""

from tests.fleets import config_of, dms, env_of, fleet, serving, statuses
from tests.lab.account import finish


def test_a_laptop_and_a_server_are_wired_up_while_a_third_host_is_down(lab):
    laptop, vps = lab.laptop, lab.host("vps", systemd=True, shell="fish", noisy=True)
    lab.host("down", hermes=None).stop()
    for host in (laptop, vps):
        host.configure_hermes()
    written = {host: host.read(".hermes/config.yaml") for host in (laptop, vps)}
    mac = serving(laptop, gateway={"supervisor": "process"}, peers=[{"to": "vps", "both_ways": True}])
    lab.inventory(
        fleet(mac={"ansible_connection": "local", **mac}, vps=serving(vps), down={"ansible_timeout": 2})
    )

    plan = lab.ops("plan", "--limit", "!down")
    applying = lab.start_ops("apply", "--json")
    command_lines = set()
    while applying.poll() is None:
        command_lines |= {*laptop.processes(), *vps.processes()}
    first = finish(applying)

    assert plan.code == 0, plan
    assert "every bot on mac can then run commands on vps" in plan.stdout
    assert first.code == 1, first
    assert statuses(first) == {"mac": "changed", "vps": "changed", "down": "unreachable"}
    assert dms(first) == {("mac", "vps"): "pass", ("vps", "mac"): "pass"}
    assert vps.run("systemctl --user is-enabled hermes-gateway").stdout == "enabled\n"
    assert config_of(laptop)["bot_peers"] == {"vps": {"url": f"http://{vps.address}:8642"}}
    assert env_of(vps)["HERMES_PEER_MAC_KEY"] == env_of(laptop)["API_SERVER_KEY"]
    for host, before in written.items():
        assert host.read(".hermes/config.yaml").startswith(before)
        assert host.read(".hermes/.env").startswith("# My provider.\n")

    state = [(host.gateway_pid(), len(host.model.turns)) for host in (laptop, vps)]
    second = lab.ops("apply", "--json", "--limit", "!down")
    assert (second.code, statuses(second)) == (0, {"mac": "ok", "vps": "ok"})
    assert [(host.gateway_pid(), len(host.model.turns)) for host in (laptop, vps)] == state

    probe = lab.ops("probe", "--json", "--limit", "!down")
    assert (probe.code, dms(probe)) == (0, dms(first))

    seen = repr([plan, first, second, probe, command_lines])
    for key in (env_of(host)["API_SERVER_KEY"] for host in (laptop, vps)):
        assert key not in seen
        # The laptop is a host too, so its own .env holds both keys.
        holders = laptop.run(["grep", "-rlFf", "-", "-D", "skip", laptop.home, "/tmp"], input=key, root=True)
        assert holders.stdout == f"{laptop.home}/.hermes/.env\n"

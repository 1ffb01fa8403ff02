"""Marked secrets in every place, hostile text in every other, and every command in every form."""

import json
import re

import pytest

from hermes_ops.cli.commands import TOPICS
from tests.doubles.hermes import NewerHermes
from tests.fleets import BY_PROCESS, OPEN, by_process, config_of, configured, env_of, fleet, serving
from tests.lab.account import finish

NASTY = (
    "a'b\"c $(touch /tmp/ran) `touch /tmp/ran`"
    + " %h %% {{ 7 * 7 }} ../<script>x</script> \x1b]0;x\x07\x1b[2J"
)
COMMANDS = [
    *(["plan"], ["apply"], ["status"], ["preflight"], ["probe"], ["audit"], ["roster"], ["routines", "list"]),
    *(
        ["dm", "--from", "caller", "vps", "hello"],
        ["exec", "--", "--version"],
        ["logs"],
        ["desktop"],
        ["inventory"],
    ),
    *(["backup"], ["rotate"], ["restart"], ["update"], ["restore"], ["history"], ["rollback", "--check"]),
    *(["report"], ["run", "health"]),
]


def test_the_list_covers_every_command_that_reads_an_inventory():
    others = {"demo", "init", "import", "login"}
    assert {words[0] for words in COMMANDS} | others == {name for topic in TOPICS.values() for name in topic}


def test_no_secret_and_no_terminal_escape_gets_out(lab):
    vps, caller = (NewerHermes(lab.host(name, hermes=None)) for name in ("vps", "caller"))
    host = vps.host
    vps.configure(
        config="mcp_servers: {x: {headers: {Authorization: Bearer MARKED-header}}}\n", env="OLD=MARKED-old\n"
    )
    host.write(".hermes/auth.json", '{"providers": {"nous": {"refresh_token": "MARKED-login"}}}')
    host.write(
        ".hermes/logs/gateway.log", f"2027-01-01 00:00:00,000 MARKED-login Bearer MARKED-header {NASTY}\n"
    )
    job = {"id": "1", "name": NASTY, "last_status": "error", "last_error": f"MARKED-login {NASTY}"}
    host.write(".hermes/cron/jobs.json", json.dumps({"jobs": [job]}))
    vps.publish("0.21.0")
    secret = "{{ lookup('env', 'SECRET') }}"
    declared = by_process(
        host,
        api_server=OPEN | {"allow_from": ["10.0.0.0/8"]},
        env={"OLD": secret, "LITERAL": "MARKED-literal"},
        config={"mcp_servers": {"x": {"headers": {"Authorization": secret}}}},
        description={"__ansible_unsafe": NASTY},
    )
    peers = [{"to": "vps", "note": {"__ansible_unsafe": NASTY}}]
    lab.inventory(fleet(vps=declared, caller={"hermes": {"peers": peers}}))
    seen, keys = [], set()

    def everything(*form):
        for words in COMMANDS:
            cut = words.index("--") if "--" in words else len(words)
            flags = [flag for flag in form if flag != "-v" or words != ["inventory"]]
            running = lab.start_ops(*words[:cut], *flags, *words[cut:], env={"SECRET": "MARKED-looked-up"})
            seen.extend(line for machine in (lab.laptop, host, caller.host) for line in machine.processes())
            run = finish(running)
            assert run.code in (0, 1) and "Traceback" not in run.stderr and "a bug" not in run.stdout, (
                words,
                run,
            )
            seen.extend((run.stdout, run.stderr))
            keys.add(env_of(host).get("API_SERVER_KEY", "MARKED"))
        seen.append(lab.laptop.read("fleet/fleet.html"))

    everything("-v")
    assert config_of(caller.host)["bot_peers"]["vps"]["note"] == NASTY
    vps.switch(chat="error 401")
    host.write(".hermes/profiles/broken/config.yaml", "api_key: MARKED-broken\n  oops: [\n")
    host.write(".hermes/profiles/broken/.env", "KEY='MARKED-unclosed\n")
    everything("--json")
    seen.append(repr(lab.ops("import", "vps", "caller", "-o", "imported.yml")))
    seen += [lab.ops(command, "--prometheus").stdout for command in ("status", "probe", "audit")]

    output = "\n".join(seen)
    assert re.findall(f".{{0,60}}(?:{'|'.join(keys)}|MARKED|\x1b|\x07).{{0,20}}", output) == []
    assert "<script>" not in lab.laptop.read("fleet/fleet.html")
    on_disk = lab.laptop.run(
        "grep -rlFf - -D skip /home /tmp /var/tmp", input="\n".join(["MARKED", *keys]), root=True
    )
    assert on_disk.stdout == "/home/me/fleet/inventory.yml\n"
    assert not any(machine.path("/tmp/ran").exists() for machine in (lab.laptop, host, caller.host))
    assert host.path(".hermes/.hermes-ops").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("gateway", [{}, BY_PROCESS], ids=["systemd", "process"])
def test_an_odd_home_stays_a_path_in_a_unit_and_on_a_command_line(lab, gateway):
    (vps,) = configured(lab, "vps", systemd=True)
    home = f"{vps.home}/my \"odd\" 'home' %h $(touch ran) é"
    vps.run(["mv", ".hermes", home])
    lab.inventory(fleet(vps=serving(vps, home=home, gateway=gateway)))

    runs = [lab.ops(command, "--json") for command in ("apply", "apply")]

    assert [run.json["hosts"]["vps"]["status"] for run in runs] == ["changed", "ok"], runs[-1].stdout
    assert not vps.path("ran").exists()

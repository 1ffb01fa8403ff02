"""Each case gets a lab of its own, and yields rows of what was timed and its result."""

import statistics
import sys
import time

from benchmarks.apply import job, tools
from benchmarks.commands.timing import compared, timed
from tests.fleets import applied, by_process, configured, doubles, env_of, fleet, serving
from tests.lab import installs

_WATCH_FOR_A_GAP = """
import json, time, urllib.request as u, urllib.error as e, os
rejected = []
while not os.path.exists("/tmp/enough"):
    key = open(os.path.expanduser("~/.hermes/.env")).read().partition("HERMES_PEER_HUB_KEY=")[2].strip()
    try:
        u.urlopen(u.Request("URL/v1/models", headers={"Authorization": "Bearer " + key}))
    except e.HTTPError:
        rejected.append(time.time())
    except OSError:
        pass
    time.sleep(0.01)
print(rejected[-1] - rejected[0] if rejected else 0)
"""


def start(lab):
    lab.inventory("all: {hosts: {vps: {hermes: {api_servr: }}}}")
    for name, words, code in (
        ("`--help`", ["--help"], 0),
        ("`apply --help`", ["apply", "--help"], 0),
        ("An inventory error", ["plan"], 2),
    ):
        extra = statistics.median(
            timed(lab, *words, runs=1, codes=[code]).seconds
            - timed(lab, sys.executable, "-c", "pass", runs=1).seconds
            for _ in range(41)
        )
        yield f"{name}, over a bare Python start", f"{extra * 1000:.0f} ms"


def inventory(lab):
    timings = {}
    for size in (1000, 10_000):
        hosts = {
            f"h{n}": {
                "ansible_host": f"h{n}.example.net",
                "hermes": {"address": f"10.0.{n // 250}.{n % 250 + 1}"},
            }
            for n in range(size)
        }
        common = {
            "config": {"model": {"default": "m1"}},
            "api_server": {"enabled": True},
            "profiles": {"ops": {}},
        }
        lab.inventory({"all": {"vars": {"hermes": common}, "children": {"workers": {"hosts": hosts}}}})
        timings[size] = timed(lab, "inventory", "--list-hosts")
        if size == 1000:
            theirs = timed(lab, f"{tools.PEERS}/bin/ansible-inventory", "-i", "inventory.yml", "--list")
            yield "Loading 1,000 hosts, against `ansible-inventory --list`", compared(timings[size], theirs)
    yield "Loading 10,000 hosts, against 1,000", compared(timings[10_000], timings[1000])


def two_hosts(lab):
    a, b = configured(lab, "a", "b", systemd=True)
    plain = {"a": serving(a, peers=[{"to": "b", "both_ways": True}], profiles={"ops": {}}), "b": serving(b)}
    applied(lab, **plain)
    no_op = timed(lab, "apply", runs=9)
    yield "`status` on real Hermes, against a no-op apply", compared(timed(lab, "status", runs=9), no_op)

    turn = """import json, sys, time, urllib.request as u
began = time.time()
u.urlopen(u.Request(sys.argv[1], b'{"message": "hi"}', {"Authorization": "Bearer " + input()})).read()
print(time.time() - began)"""
    url = f"http://{b.address}:8642/api/sessions/{lab.ops('dm', '--json', 'b', 'hi').json['session_id']}/chat"
    bare = sorted(
        float(b.run(["python3", "-c", turn, url], input=env_of(b)["API_SERVER_KEY"]).stdout) for _ in range(7)
    )
    yield "`dm`, over the turn itself", f"{timed(lab, 'dm', 'b', 'hi', runs=7).seconds - bare[3]:.2f} s"

    lab.laptop.write("fleet/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: D.\n---\nSteps.\n")
    routines = {"digest": {"schedule": "0 8 * * *", "prompt": "Summarise."}}
    for declared in plain.values():
        declared["hermes"] |= {"skills": ["deploy"], "routines": routines, "bot": True}
    applied(lab, **plain)
    yield (
        "A no-op apply with skills, routines and Bot Mode, against without",
        compared(timed(lab, "apply", runs=9), no_op),
    )


def rotation(lab):
    caller, hub = configured(lab, "caller", "hub", systemd=True)
    applied(lab, caller={"hermes": {"peers": ["hub"]}}, hub=serving(hub))
    watcher = caller.spawn(["python3", "-c", _WATCH_FOR_A_GAP.replace("URL", f"http://{hub.address}:8642")])
    timed(lab, "rotate", "--limit", "hub", runs=1)
    caller.write("/tmp/enough", "")
    yield (
        "`rotate`: a caller's key is refused, after the restart, for",
        f"{float(watcher.communicate()[0]):.2f} s",
    )


def update(lab):
    members = doubles(lab, *(f"h{n}" for n in range(8)), update_seconds=30)
    applied(lab, **{each.host.name: by_process(each.host) for each in members})
    for each in members:
        each.publish("0.21.0")
    alone = timed(lab, "update", "--limit", "h0", runs=1)
    together = timed(lab, "update", "--canary", "0", runs=1)
    yield "Updating 7 hosts whose updaters wait 30 s, against one", compared(together, alone)
    yield "Confirming that those 8 are current", str(timed(lab, "update"))


def mesh(lab):
    members = [each.host for each in doubles(lab, *(f"h{n}" for n in range(50)))]
    for size in (20, 50):
        hosts = {
            host.name: by_process(host, peers=["mesh"], rollout={"canary": 0}) for host in members[:size]
        }
        lab.inventory({"mesh": {"hosts": hosts}})
        first = timed(lab, "apply", runs=1)
        logins = members[0].read("/var/log/sshd.log").count("Accepted")
        free = timed(lab, "probe", "--no-dm", runs=1)
        logins = members[0].read("/var/log/sshd.log").count("Accepted") - logins
        results = f"{first}; {timed(lab, 'apply', runs=1)}; {free} and {logins} login a host"
        yield f"A mesh of {size} doubles: first apply with its DMs; no-op; free checks", results


def one_large_host(lab):
    (vps,) = configured(lab, "vps")
    for name, size, declare in (
        (
            "profiles",
            50,
            lambda size: {
                "profiles": {f"p{n}": {"config": {"model": "m"}, "env": {"A": "b"}} for n in range(size)}
            },
        ),
        ("lines of config", 5000, lambda size: long_config(vps, size)),
        ("skill files", 2000, lambda size: large_skill(lab, size)),
    ):
        results = []
        for count in (size // 10, size):
            lab.inventory(fleet(vps={"hermes": declare(count)}))
            results.append(f"{timed(lab, 'apply', runs=1)}, then {timed(lab, 'apply')}")
        yield f"{size // 10:,} and {size:,} {name}: an apply that changes, then a no-op", "; ".join(results)


def long_config(host, size):
    host.configure_hermes(config="".join(f"key{n}: {n}  # note\n" for n in range(size)))
    return {"config": {"timezone": f"zone{size}"}}


def large_skill(lab, size):
    lab.laptop.write("fleet/skills/large/SKILL.md", "Steps.")
    lab.laptop.run(f"cd skills/large && for n in $(seq {size}); do seq $n $((n + 500)) >$n.md; done")
    return {"skills": ["large"]}


def many_sessions(lab):
    (vps,) = configured(lab, "vps")
    applied(lab, vps=by_process(vps))
    few = timed(lab, "dm", "vps", "hi")
    fill = """import os, sqlite3, time
with sqlite3.connect(os.path.expanduser("~/.hermes/state.db")) as db:
    rows = [(f"s{n}", time.time() + n) for n in range(5000)]
    db.executemany("insert into sessions (id, source, started_at) values (?, 'cli', ?)", rows)"""
    vps.run(["python3", "-c", fill])
    yield (
        "`dm` with 5,000 sessions in front of the Bot Chat, against none",
        compared(timed(lab, "dm", "vps", "hi"), few),
    )


def many_hosts(lab):
    hosts = [lab.host(f"h{n:03}") for n in range(250)]
    for host in hosts:
        job.prepare(host)
    for size in (25, 250):
        command = tools.hermes_ops(lab.laptop, [host.name for host in hosts[:size]], job.MODES[0], kept=False)
        timed(lab, *command, runs=1)
        no_op = timed(lab, "/bin/sh", "-c", 'ulimit -Sn 256; exec "$@"', "sh", *command, runs=1)
        yield f"A no-op apply on {size} SSH hosts", f"{no_op}, {no_op.megabytes:.0f} MB"
    for host in hosts[::10]:
        host.unplug()
    yield "The same with a tenth of them off the network", str(timed(lab, *command, runs=1, codes=[1]))


def sleeping_hosts(lab):
    hosts = [lab.host(f"h{n:02}") for n in range(30)]
    for host in hosts:
        job.prepare(host)
    command = tools.hermes_ops(lab.laptop, [host.name for host in hosts], job.MODES[0], kept=False)
    timed(lab, *command, runs=1)
    for host in hosts[::10]:  # so that a connection has to time out
        host.run(
            ["nft", "table inet asleep { chain in { type filter hook input priority 0; drop; }; }"], root=True
        )
    began = time.perf_counter()
    with lab.laptop.spawn(command) as run:
        done = [time.perf_counter() - began for line in run.stdout if line.endswith(": ok\n")]
    ended = time.perf_counter() - began
    result = f"the other {len(done)} are shown by {done[-1]:.2f} s, and it ends at {ended:.2f} s"
    yield "30 hosts, of which 3 never answer within their 10 s", result


def other_python(lab):
    hosts = [lab.host(f"h{n:02}", folders={installs.cached_python("3.14"): "/opt/python"}) for n in range(20)]
    for host in hosts:
        job.prepare(host)
    for size in (2, 20):
        command = tools.hermes_ops(lab.laptop, [host.name for host in hosts[:size]], job.MODES[0], kept=False)
        timed(lab, *command, runs=1)
        other = timed(lab, *command, "-e", "ansible_python_interpreter=/opt/python/bin/python", runs=5)
        yield (
            f"A no-op on {size} hosts with Python 3.14, against the controller's own",
            compared(other, timed(lab, *command, runs=5)),
        )


def restart(lab):
    (vps,) = configured(lab, "vps", systemd=True)
    applied(lab, vps=serving(vps))
    by_hand = """import subprocess, time, urllib.request as u
began = time.time()
subprocess.run(["systemctl", "--user", "restart", "hermes-gateway"], check=True)
while True:
    try:
        print(u.urlopen("URL/health") and time.time() - began)
        break
    except OSError:
        time.sleep(0.01)""".replace("URL", f"http://{vps.address}:8642")
    bare = statistics.median(float(vps.run(["python3", "-c", by_hand]).stdout) for _ in range(3))
    with lab.start_ops("restart") as run:
        at = {line.strip(): time.perf_counter() for line in run.stdout}
    waited = at["vps: probing the profile default"] - at["vps: restarting the gateway of default"]
    yield (
        "Waiting for a restart, against `systemctl` and polling the port",
        f"{waited:.2f} s against {bare:.2f} s",
    )


def simulated_hosts(lab):
    local = {
        "ansible_connection": "local",
        "hermes": {"home": "~/homes/{{ inventory_hostname }}", "description": "x"},
    }
    for size in (100, 1000):
        lab.inventory({"all": {"vars": local, "hosts": {f"h[1:{size}]": None}}})
        timed(lab, "apply", runs=1)
        no_op = timed(lab, "apply", runs=1)
        yield (
            f"A no-op apply on {size:,} local homes, each with its own process",
            f"{no_op}, {no_op.megabytes:.0f} MB",
        )


ALL = (
    start,
    inventory,
    two_hosts,
    restart,
    rotation,
    update,
    mesh,
    one_large_host,
    many_sessions,
    many_hosts,
    sleeping_hosts,
    other_python,
    simulated_hosts,
)

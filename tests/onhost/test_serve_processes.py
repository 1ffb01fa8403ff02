"""Finding a home's `hermes serve` processes, and bringing each back the way that it was run."""

import json

from tests.lab import wait_until

UNIT = """\
[Service]
ExecStart=%h/.local/bin/hermes serve --port=9200
Restart=on-failure
"""
ON_HOST = """
import json, os, signal
from hermes_ops.model.facts import Site
from hermes_ops.onhost import processes, serve
from hermes_ops.onhost.home import open_home
home = open_home(Site())
def show():
    print(json.dumps({
        s.port: [s.pid, s.supervision.kind, s.supervision.unit, processes.environment(s.pid).get("EXPORTED")]
        for s in serve.running(home) if s.listeners
    }))
"""
END_AND_RESTART = """
ours = [server for server in serve.running(home) if server.supervision.kind != "external"]
supervisors = [serve.control(home, server) for server in ours]
for server in ours:
    os.kill(server.pid, signal.SIGTERM)
    assert processes.wait_until(lambda: not processes.look_up(server.pid), 30)
assert [serve.restart(supervisor)["version"] for supervisor in supervisors] == ["0.19.0"] * 2
show()
"""


def test_a_serve_that_an_update_ended_comes_back_through_its_own_supervisor(lab):
    me = lab.laptop
    me.configure_hermes()
    me.start_systemd()
    me.write(".config/systemd/user/backend.service", UNIT)
    me.run("systemctl --user start backend")
    me.start_daemon("~/.local/bin/hermes -p default serve; true", env={"EXPORTED": "kept"})
    me.start_daemon("~/.local/bin/hermes serve --port 9300", env={"HERMES_DESKTOP": "1"})
    another_home = {"HERMES_HOME": f"{me.home}/other"}
    me.start_daemon(["python3", "-c", "import time; time.sleep(600)", "hermes", "serve"], env=another_home)
    wait_until(lambda: all(f":{port} " in me.run("ss -Hltn").stdout for port in (9119, 9200, 9300)))

    before = json.loads(me.python(ON_HOST + "assert len(serve.running(home)) == 3; show()").stdout)
    after = json.loads(me.python(ON_HOST + END_AND_RESTART).stdout)

    for seen in (before, after):
        assert {port: rest for port, (_, *rest) in seen.items()} == {
            "9119": ["process", None, "kept"],
            "9200": ["systemd", "backend.service", None],
            "9300": ["external", None, None],
        }
    assert [port for port in before if before[port][0] == after[port][0]] == ["9300"]

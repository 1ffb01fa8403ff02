"""The double's command line. It runs on a lab host, from the standard library alone.

Switches:
  chat                  "queued" (202), "broken" (500), "error N" (as a 200) or "refused REASON" (502)
  hidden_chat           "findable", or "unlisted" as in the 0.20.5 tag
  compresses            a conversation gets a new id with every turn
  multiplex_by_default  a named profile's gateway starts only if it is standalone
  peers_from_root       only marks the code
  start                 "fails" or "hangs"
  converts              the gateway moves its session store to the newer form
  telegram              the state of that platform
  updater               "alarmist" exits 1 after a good update; "ends_serve" leaves serve down; "fails"
  update_seconds        how long the updater waits
"""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

from hermes_cli import __version__, server

CODE = Path(__file__).parents[1]
RELEASED = json.loads((CODE / "switches.json").read_text())
arguments = sys.argv[1:]
with open(Path.home() / ".calls", "a") as calls:
    print(*arguments, file=calls)
profile = "default"
if arguments[0] == "-p":
    _, profile, *arguments = arguments
root = Path(re.sub("/profiles/[^/]+$", "", os.environ.get("HERMES_HOME", f"{Path.home()}/.hermes")))


def switch(name):
    live = Path.home() / ".switches.json"
    return (RELEASED | (json.loads(live.read_text()) if live.exists() else {})).get(name)


def home(name):
    return root if name == "default" else root / "profiles" / name


def text(name, file):
    return (home(name) / file).read_text() if (home(name) / file).exists() else ""


def env(name):
    return dict(re.findall(r"(?m)^(\w+)=(.*)$", text(name, ".env")))


def git(*words):
    return subprocess.run(
        ["git", "-C", CODE, *words], capture_output=True, text=True, check=True
    ).stdout.strip()


def write(file, document):
    (draft := home(profile) / f"{file}.{os.getpid()}").write_text(json.dumps(document))
    draft.replace(home(profile) / file)


def served():
    names = sorted(path.name for path in root.glob("profiles/*"))
    if profile != "default" or not (
        "multiplex_profiles: true" in text(profile, "config.yaml") or switch("multiplex_by_default")
    ):
        return []
    wants_listener = {
        n for n in names if env(n).get("API_SERVER_KEY") and "enabled: false" not in text(n, "config.yaml")
    }
    others = [
        n for n in names if n not in wants_listener and "standalone: true" not in text(n, "config.yaml")
    ]
    return ["default", *others] if others else []


def gateway():
    needs_consent = switch("multiplex_by_default") and profile != "default"
    if switch("start") == "fails" or (
        needs_consent and "standalone: true" not in text(profile, "config.yaml")
    ):
        sys.exit(78)
    start = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
    me, settings, profiles = {"pid": os.getpid(), "start_time": start}, env(profile), served()
    write("gateway.pid", me)
    if switch("start") == "hangs":
        signal.pause()
    if switch("converts"):
        with sqlite3.connect(home(profile) / "state.db") as store:
            store.execute("create table if not exists session_admissions as select 1")
    platforms = {"telegram": {"state": switch("telegram")}} if switch("telegram") else {}
    keys = {name: env(name).get("API_SERVER_KEY") for name in profiles or [profile]}
    if keys[profile]:
        address = settings.get("API_SERVER_HOST", "127.0.0.1"), int(settings.get("API_SERVER_PORT", 8642))
        listener = server.api(address, profile, keys, home, switch, __version__)
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        platforms["api_server"] = {"state": "connected"}
    said = {
        **me,
        "code_sha": git("rev-parse", "HEAD"),
        "served_profiles": profiles,
        "platforms": platforms,
        "new": {},
    }
    last = None
    while True:
        state = "draining" if (home(profile) / ".drain_request.json").exists() else "running"
        if state != last:
            write("gateway_state.json", {**said, "gateway_state": (last := state), "active_agents": 0})
        time.sleep(0.03)


def update():
    if "--help" in arguments:
        sys.exit(print("--yes --branch --no-gateway-restart"))
    time.sleep(switch("update_seconds") or 0)
    if switch("updater") == "fails":
        sys.exit("the network is down")
    git("checkout", "-q", "main")
    git("pull", "-q", "--ff-only")
    if list(root.glob("profiles/*/gateway.pid")) and "auto_multiplex_migration: false" not in text(
        "default", "config.yaml"
    ):
        (root / "gateway_migration.json").write_text("{}")
    if switch("updater") == "ends_serve":
        os.kill(int((root / "serve.pid").read_text()), signal.SIGTERM)
    sys.exit("the gateway is stale" if switch("updater") == "alarmist" else print("Update complete!"))


def peer_dm():
    from urllib.request import Request, urlopen

    name = arguments[2]
    url = re.search(rf"(?s) {name}:.*?url: ['\"]?([^\s'\"}}]+)", text(profile, "config.yaml"))[1]
    key = env(profile)[f"HERMES_PEER_{name.upper().replace('-', '_')}_KEY"]

    def call(path, body=None):
        headers = {"Authorization": f"Bearer {key}"}
        return json.load(urlopen(Request(url + path, body and json.dumps(body).encode(), headers)))

    found = call("/api/sessions?title=Bot+Chat&include_hidden=1")["data"]
    session = found[0] if found else call("/api/sessions", {"title": "Bot Chat"})["session"]
    answer = call(f"/api/sessions/{session['id']}/chat", {"message": sys.stdin.read()})
    reply = {"reply": answer["message"]["content"]} if "message" in answer else {"status": "queued"}
    print(json.dumps({"peer": name, "profile": None, "session_id": answer["session_id"], **reply}))


def serve():
    def check():
        behind = git("ls-remote", "origin", "main").split()[0] != git("rev-parse", "HEAD")
        return {"behind": int(behind), "update_available": behind, "can_apply": True}

    def update_and_restart():
        time.sleep(1.5)
        git("pull", "-q", "--ff-only")
        os.execv(sys.argv[0], sys.argv)

    (root / "serve.pid").write_text(str(os.getpid()))
    host = arguments[arguments.index("--host") + 1] if "--host" in arguments else "127.0.0.1"
    server.desktop((host, 9119), __version__, check, update_and_restart).serve_forever()


def chat():
    if "--help" in arguments:
        sys.exit(print("--create-if-missing"))
    sys.exit("HTTP 401") if switch("chat") else print(arguments[-1])


commands = {"gateway": gateway, "update": update, "peer": peer_dm, "serve": serve, "chat": chat}
commands.get(arguments[0], lambda: print(f"Hermes Agent v{__version__}"))()

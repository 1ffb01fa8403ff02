"""The job that every tool does: three profiles a host, each with config keys, .env keys and a SOUL.md.

The gateway is a sleeping stand-in, since a hundred real ones would only compete for the cores.
"""

import io
import json

import yaml
from dotenv import dotenv_values

PROFILES = {"default": ".hermes", "coder": ".hermes/profiles/coder", "ops": ".hermes/profiles/ops"}
ENV = {"OPENROUTER_API_KEY": "sk-or-bench-0123456789", "SEARCH_REGION": "eu"}
SOUL = "You are {{ profile }} on {{ inventory_hostname }}.\nStay inside this host.\n"
MODES = ("smart", "manual")  # the one change is from one to the other, in the default profile


def config(profile, mode):
    return {"model": {"default": "m1"}, "approvals": {"mode": mode if profile == "default" else MODES[0]}}


def soul(host, profile):
    return SOUL.replace("{{ profile }}", profile).replace("{{ inventory_hostname }}", host)


def prepare(host):
    for profile, folder in PROFILES.items():
        host.write(f"{folder}/config.yaml", yaml.safe_dump({**config(profile, MODES[0]), "timezone": "UTC"}))
        host.write(f"{folder}/.env", "".join(f"{name}={value}\n" for name, value in ENV.items()), mode=0o600)
        host.write(f"{folder}/SOUL.md", soul(host.name, profile))
    started = "setsid sleep infinity </dev/null >/dev/null 2>&1 & echo $! $(cut -d' ' -f22 /proc/$!/stat)"
    pid, start = map(int, host.run(started).stdout.split())
    state = json.dumps({"pid": pid, "start_time": start, "gateway_state": "running"})
    for name in ("gateway.pid", "gateway_state.json"):
        host.write(f".hermes/{name}", state)


def require_done(host, mode):
    for profile, folder in PROFILES.items():
        text = {
            name: host.path(f"{folder}/{name}").read_text() for name in ("config.yaml", ".env", "SOUL.md")
        }
        found = yaml.safe_load(text["config.yaml"]), dotenv_values(stream=io.StringIO(text[".env"]))
        wanted = {**config(profile, mode), "timezone": "UTC"}, ENV
        if found != wanted or text["SOUL.md"] != soul(host.name, profile):
            raise RuntimeError(f"{host.name}/{profile} is not as the job leaves it: {text}")

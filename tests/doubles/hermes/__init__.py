"""A double of Hermes 0.20.5 and later, which cannot be installed from PyPI.

It is a git checkout with no venv, as newer installs are, and its origin is a repository on the same host.
Each release's behaviour is a set of switches, listed in `main.py`.

    hermes = NewerHermes(lab.host("vps", hermes=None))
    hermes.publish("0.21.0", chat="queued")
"""

import json
from pathlib import Path

from tests.lab import wait_until

_LAUNCHER = """#!/usr/bin/python3 -S
import os, sys
sys.dont_write_bytecode = True
sys.path.insert(0, os.path.expanduser("~/.hermes/hermes-agent"))
import hermes_cli.main
"""
_INSTALLER = """#!/bin/bash
# Takes --non-interactive --skip-setup --commit SHA --dir PATH --hermes-home PATH.
while (($#)); do
    case $1 in --commit) commit=$2;; --dir) cd "$2";; esac
    shift
done
[[ $commit ]] && git checkout -q --detach "$commit"
install -D -m 755 launcher ~/.local/bin/hermes
"""
_GIT = "git -c user.name=test -c user.email=test@localhost"


class NewerHermes:
    def __init__(self, host, installed=True, **switches):
        self.host, self.origin = host, f"{host.home}/origin"
        self._switches = switches
        host.run("git init -q -b main origin")
        for part in ("main", "server"):
            host.write(f"origin/hermes_cli/{part}.py", Path(__file__).with_name(f"{part}.py").read_text())
        host.write("origin/launcher", _LAUNCHER)
        host.write("origin/scripts/install.sh", _INSTALLER)
        host.write(
            "origin/hermes_cli/subcommands/peer.py", "# idempotency\n" * switches.get("peers_from_root", 0)
        )
        if switches.get("multiplex_by_default"):
            host.write("origin/hermes_cli/gateway_multiplex_mode.py", "")
        self.first = self.publish("0.20.5")
        if installed:
            host.run(
                "git clone -q origin .hermes/hermes-agent && bash origin/scripts/install.sh --dir origin"
            )
            self.configure()

    def configure(self, profile="default", config="", env=""):
        home = self.host.hermes_home(profile)
        self.host.write(f"{home}/config.yaml", f"model: {{default: m, provider: custom}}\n{config}")
        self.host.write(f"{home}/.env", env, mode=0o600)

    def publish(self, version, **switches):
        """A release, tagged as upstream tags them. Returns its commit."""
        self.host.write("origin/hermes_cli/__init__.py", f'__version__ = "{version}"\n')
        self.host.write("origin/switches.json", json.dumps(self._switches | switches))
        tag = "v2026." + version.removeprefix("0.")
        # At a fixed time, so that the same release has the same commit on every host.
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-09-01T00:00:00Z")
        script = (
            f"cd origin && git add -A && {_GIT} commit -qm {version} && git tag {tag} && git rev-parse HEAD"
        )
        return self.host.run(script, env=dates).stdout.strip()

    def switch(self, **switches):
        """Change the behaviour of whatever release runs, from its next request on."""
        self.host.write(".switches.json", json.dumps(switches))

    def git(self, arguments):
        return self.host.run(f"cd .hermes/hermes-agent && {_GIT} {arguments}").stdout.strip()

    def running_commit(self, profile="default"):
        state = json.loads(self.host.read(f"{self.host.hermes_home(profile)}/gateway_state.json"))
        return state["code_sha"] if self.host.gateway_pid(profile) == state["pid"] else None

    def messages(self, profile="default"):
        """What users have said to the profile, in any session that it still has."""
        sessions = json.loads(self.host.read(f"{self.host.hermes_home(profile)}/sessions.json"))
        return [row["content"] for each in sessions for row in each["rows"] if row["role"] == "user"]

    def calls(self):
        return self.host.read(".calls").splitlines() if self.host.path(".calls").exists() else []

    def start_serve(self, *arguments):
        self.host.run(
            [
                "sh",
                "-c",
                'setsid --fork ~/.local/bin/hermes serve "$@" </dev/null >/dev/null 2>&1',
                "sh",
                *arguments,
            ]
        )
        wait_until(lambda: ":9119 " in self.host.run("ss -ltn").stdout)

"""The lab keeps the promises that other tests rest on."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab import wait_until
from tests.lab.laptop import CHECKOUT

API_KEY = "0123456789abcdef-lab"
POST = """import sys, urllib.request as http
url, headers = "http://127.0.0.1:8642/v1/chat/completions", {"Authorization": f"Bearer {sys.argv[2]}"}
print(http.urlopen(http.Request(url, sys.argv[1].encode(), headers)).read())"""


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "tcsh"])
def test_the_laptop_reaches_a_host_by_name_through_a_noisy_login(lab, shell):
    lab.host("vps", shell=shell, noisy=True)
    said = lab.laptop.run("ssh vps 'hostname; whoami; which hermes >/dev/null || echo off the PATH'").stdout
    assert said.startswith("Welcome back")
    assert said.endswith("no final newlinevps\nops\noff the PATH\n")


def test_a_machine_shares_no_file_process_or_route_with_the_outside(lab):
    one, two = lab.host("one", sudo=True), lab.host("two")
    one.run("sudo -n touch /etc/made-in-the-lab")
    one.spawn(["sleep", "1234"])
    wait_until(lambda: "sleep 1234" in one.processes())

    assert "sleep 1234" not in two.processes()
    assert not two.path("/etc/made-in-the-lab").exists()
    assert not Path("/etc/made-in-the-lab").exists()
    assert [route["dst"] for route in one.run("ip -json route").json] == ["10.77.0.0/16"]


def test_files_keep_their_bytes_and_belong_to_the_user(lab):
    vps = lab.host("vps")
    vps.write("a folder/file", "\ufeffone\r\ntwo")
    assert vps.read("a folder/file") == "\ufeffone\r\ntwo"
    assert vps.path("a folder/file").stat().st_uid == vps.uid


def test_ssh_sees_other_accounts_a_cut_cable_and_a_changed_key(lab):
    def ssh(login):
        return lab.laptop.run(f"ssh -o ConnectTimeout=2 {login} whoami", check=False)

    vps = lab.host("vps")
    assert "Permission denied" in ssh("root@vps").stderr
    for user in ("root", "bot"):
        vps.account(user)
        assert ssh(f"{user}@vps").stdout == f"{user}\n"
    vps.configure_sshd("DenyUsers bot")
    assert "Permission denied" in ssh("bot@vps").stderr
    vps.unplug()
    assert ssh("vps").code == 255
    vps.plug_in()
    vps.change_host_key()
    assert "IDENTIFICATION HAS CHANGED" in ssh("vps").stderr


@pytest.mark.parametrize(("how", "scope"), [("systemd", "--user"), ("system", "--system")])
def test_real_systemd_supervises_a_gateway(lab, how, scope):
    vps = lab.host("vps", systemd="system" if how == "system" else True)
    vps.configure_hermes("web")
    pid = vps.start_gateway("web", how=how)
    assert vps.run("hostname").stdout == "vps\n"
    assert vps.run(f"systemctl {scope} show --value -p MainPID hermes-gateway-web").stdout == f"{pid}\n"


def test_the_stub_model_steers_real_turns(lab):
    def chat(message):
        body = json.dumps({"messages": [{"role": "user", "content": message}]})
        return vps.spawn(["python3", "-c", POST, body, API_KEY])

    vps = lab.host("vps")
    vps.configure_hermes(env=f"API_SERVER_KEY={API_KEY}\n")
    vps.start_gateway()

    vps.model.hold()
    held = chat("nonce-1")
    wait_until(lambda: vps.model.turns)
    assert held.poll() is None
    vps.model.release()
    assert "nonce-1" in held.communicate()[0]
    vps.model.call_terminal("echo ran on $(hostname)")
    assert "ran on vps" in chat("nonce-2").communicate()[0]
    vps.model.fail(402, "no credit for {prompt}")
    assert "no credit for nonce-3" in chat("nonce-3").communicate()[0]
    assert [turn.prompt for turn in vps.model.turns] == ["nonce-1", "nonce-2", "nonce-3"]


@pytest.mark.parametrize(
    "pip", ["/opt/hermes/venv/bin/pip", "VIRTUAL_ENV=/opt/hermes/venv ~/.local/bin/uv pip"]
)
def test_a_private_install_upgrades_offline_and_alone(lab, pip):
    own = lab.host("own", hermes="0.18.2", private_install=True)
    own.run(f"{pip} install --upgrade 'hermes-agent[homeassistant]'")
    assert "v0.19.0" in own.hermes("--version").stdout
    assert "v0.18.2" in lab.host("other", hermes="0.18.2").hermes("--version").stdout


@pytest.mark.lab
def test_a_killed_test_process_leaves_nothing_behind():
    code = """from tests.lab import Lab
import os, signal
lab = Lab()
machine = lab.host("vps", systemd=True).machine
print(machine.cgroup, lab.laptop.machine.cgroup, f"/proc/{machine.pid}", flush=True)
os.kill(os.getpid(), signal.SIGKILL)"""
    killed = subprocess.run([sys.executable, "-c", code], cwd=CHECKOUT, stdout=subprocess.PIPE, text=True)
    assert killed.returncode == -signal.SIGKILL
    # A cgroup can only be removed once all its processes have ended.
    wait_until(lambda: not any(Path(trace).exists() for trace in killed.stdout.split()))

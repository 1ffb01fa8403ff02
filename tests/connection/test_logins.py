"""Shells, noise, Pythons and sudo."""

import pytest

from tests.connection.visit import on_laptop, visit
from tests.lab.account import STARTUP_FILE

ODD_NAME = "py 'a' \"b\" \\\\c !d $e `f` *"


def through_both(lab, then="None", **target):
    targets = f"[Target('vps', kind, **{target!r}) for kind in ('paramiko', 'ssh')]"
    return on_laptop(lab, f"show([outcome(target, {then}) for target in {targets}])")


@pytest.mark.parametrize("shell", STARTUP_FILE)
def test_any_shell_with_any_noise_passes_odd_words_on(lab, shell):
    vps = lab.host("vps", hermes=None, shell=shell, noisy=True, sudo=True)
    flood = "sh -c 'yes {} | head -c 3000000; head -c 3000000 /dev/zero >&2; printf [1,'\n"
    vps.write(STARTUP_FILE[shell], flood, append=True)
    vps.account("bot").run(["ln", "-s", "/usr/bin/python3", ODD_NAME])
    large = "lambda channel: len(channel.call(sample.repeat, 'x' * 3_000_000, 2))"

    for seen in through_both(lab, large, python=f"~/{ODD_NAME}", become="bot"):
        assert seen["reason"] is None, seen
        assert (seen["user"], seen["python"], seen["more"]) == ("bot", f"/home/bot/{ODD_NAME}", 6_000_000)


def test_a_python_is_found_off_the_path_past_broken_ones_and_its_absence_is_explained(lab, vps):
    uv_python = "/home/ops/.local/share/uv/python/cpython-3/bin/python3"
    vps.write(uv_python, '#!/bin/sh\nexec /usr/bin/hidden "$@"\n', mode=0o755)
    vps.run(
        "cp -L /usr/bin/python3 /usr/bin/hidden; rm -f /usr/bin/python3* /usr/local/bin/python3*", root=True
    )
    vps.write(
        "/usr/local/bin/python3", "#!/bin/sh\necho no such version >&2; exit 127\n", mode=0o755, root=True
    )
    assert visit(lab, kind="ssh").python == "/usr/bin/hidden"

    vps.run(["rm", uv_python])
    for seen in through_both(lab):
        assert (seen["status"], seen["reason"]) == ("failed", "no_python")
        assert "/usr/local/bin/python3: no such version" in seen["detail"]


def test_beside_a_double_of_xcode_select_the_system_python_comes_last(lab, vps):
    vps.run("rm -f /usr/local/bin/python3*", root=True)
    assert visit(lab, kind="ssh").python == "/usr/bin/python3"
    vps.write("/usr/bin/xcode-select", "", mode=0o755, root=True)
    vps.run("mkdir -p /opt/homebrew/bin && ln -s /usr/bin/python3 /opt/homebrew/bin/", root=True)
    assert visit(lab, kind="ssh").python == "/opt/homebrew/bin/python3"


def test_a_login_that_ends_at_once_is_quoted(lab, vps):
    vps.write(".bashrc", "printf 'This account is \\033[31mclosed'; exit 1\n")
    for seen in through_both(lab):
        assert seen["reason"] == "login_failed"
        assert seen["detail"].endswith("This account is ?[31mclosed")


def test_a_refusal_by_sudo_gives_the_sudoers_line(lab, vps):
    vps.account("bot")
    for seen in through_both(lab, become="bot"):
        assert (seen["status"], seen["reason"]) == ("refused", "sudo_refused")
        assert "a password is required" in seen["detail"]
        assert seen["fix"].endswith(": ops ALL=(bot) NOPASSWD: ALL")


def test_neither_the_account_itself_nor_root_goes_through_sudo(lab, vps):
    vps.account("root")
    vps.run("rm /usr/bin/sudo", root=True)
    assert visit(lab, become="ops").user == "ops"
    assert visit(lab, user="root", become="ops").user == "root"


def test_a_command_gets_the_users_terminal_as_the_account_and_its_exit_code_comes_back(lab):
    vps = lab.host("vps", hermes=None, shell="fish", sudo=True)
    vps.account("bot")
    vps.account("root")
    words = ["sh", "-c", 'test -t 0 && printf %s "$(id -un) $HOME $0" >/tmp/seen; exit 7', ODD_NAME]

    def run(**target):
        code = f"""import os, pty
from hermes_ops.connection.terminal import run_on_terminal
screen, terminal = pty.openpty()
os.dup2(terminal, 0)
try:
    code = run_on_terminal(Target("vps", **{target!r}), {words!r})
except HostError as error:
    code = error.check.reason
show(code)"""
        return on_laptop(lab, code)

    for login in ("ops", "root"):
        assert run(user=login, become="bot") == 7
        assert vps.run("cat /tmp/seen; rm /tmp/seen", root=True).stdout == f"bot /home/bot {ODD_NAME}"
    assert run(kind="local") == 7
    assert lab.laptop.read("/tmp/seen").startswith("me /home/me ")
    assert run(kind="http") == "no_shell"
    vps.change_host_key()
    assert run(ssh_args=("-oStrictHostKeyChecking=no",)) == "host_key_changed"


def test_logins_at_once_do_not_disturb_each_other(lab, vps):
    code = """import sys, concurrent.futures as futures
sys.setswitchinterval(1e-5)  # so that threads interleave wherever they can
show(list(futures.ThreadPoolExecutor(24).map(outcome, [Target('vps', 'paramiko')] * 24)))"""

    assert [seen["reason"] for seen in on_laptop(lab, code)] == [None] * 24

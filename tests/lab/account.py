"""An account on a machine: its commands, its files and its service manager."""

import json
import shlex
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from tests.lab.needs import SYSTEM_PATH, program
from tests.lab.waiting import wait_until

USER_PATH = "/usr/local/bin:/usr/bin:/bin"

# Lines that look like JSON, bytes that are no UTF-8, colour, stderr, and no final newline.
NOISE = r"""printf 'Welcome back\n{"motd": true}\n\033[32mcaf\351\033[0m\n'
sh -c 'echo warning: 3 updates are pending >&2'
printf 'no final newline'
"""
STARTUP_FILE = {"bash": ".bashrc", "zsh": ".zshenv", "fish": ".config/fish/config.fish", "tcsh": ".tcshrc"}


@dataclass(frozen=True, repr=False)
class Run:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    def __repr__(self):
        return f"exit {self.code}\n--- stdout\n{self.stdout}\n--- stderr\n{self.stderr}"


def finish(process, input=None, check=False):
    stdout, stderr = process.communicate(input)
    run = Run(process.returncode, stdout, stderr)
    if check and run.code:
        raise RuntimeError(f"`{process.args[-1]}` failed: {run}")
    return run


class Account:
    def __init__(self, machine, user, shell="bash", noisy=False, sudo=False):
        self.machine = machine
        self.name = machine.name
        self.address = machine.address
        self.user = user
        self.home = "/root" if user == "root" else f"/home/{user}"
        self.cwd = self.home
        self.env = {"HOME": self.home, "USER": user, "LOGNAME": user, "PATH": USER_PATH, "LANG": "C.UTF-8"}
        self.uid = 0 if user == "root" else self._create(shell)
        if noisy:
            self.write(STARTUP_FILE[shell], NOISE)
        if sudo:
            self.write(f"/etc/sudoers.d/{user}", f"{user} ALL=(ALL) NOPASSWD: ALL\n", mode=0o440, root=True)

    def _create(self, shell):
        uid = 1000 + len(self.path("/etc/passwd").read_text().splitlines())
        self.run(
            f"""set -e
            echo '{self.user}:x:{uid}:{uid}::{self.home}:{program(shell)}' >>/etc/passwd
            echo '{self.user}:x:{uid}:' >>/etc/group
            echo '{self.user}:*:::::::' >>/etc/shadow
            install -d -o {uid} -g {uid} {self.home}""",
            root=True,
        )
        return uid

    def spawn(self, command, *, root=False, env=None, **options):
        """Start a `sh` command, or a list of arguments. Options are Popen's; by default, pipes of text."""
        argv = ["/bin/sh", "-c", command] if isinstance(command, str) else command
        if root:
            user, cwd, own_env = "root", "/", {"HOME": "/root", "PATH": SYSTEM_PATH}
        else:
            user, cwd, own_env = self.user, self.cwd, self.env
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        defaults = {**pipes, "cwd": cwd, "errors": "replace"}
        return self.machine.popen(argv, user=user, env=own_env | (env or {}), **defaults | options)

    def start_daemon(self, command, **options):
        nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return self.spawn(command, **nowhere, **options)

    def run(self, command, *, check=True, input=None, **options):
        return finish(self.spawn(command, **options), input, check)

    def path(self, path=""):
        """A file as the test process sees it. An absolute symlink would lead out to the real machine."""
        return self.machine.root / self._absolute(path).relative_to("/")

    def read(self, path):
        """A file's text, with its line endings as they are."""
        return self.run(["cat", self._absolute(path)], root=True, errors=None).stdout.decode()

    def write(self, path, content, *, mode=None, root=False, append=False):
        """Write text or bytes exactly, making folders on the way."""
        path = self._absolute(path)
        file, folder = shlex.quote(str(path)), shlex.quote(str(path.parent))
        command = f"mkdir -p {folder} && cat {'>>' if append else '>'}{file}"
        if mode is not None:
            command += f" && chmod {mode:o} {file}"
        data = content.encode() if isinstance(content, str) else content
        self.run(command, input=data, root=root, cwd="/", errors=None)

    def _absolute(self, path):
        return PurePosixPath(self.home, path)

    def processes(self):
        """The command line of each process on the machine."""
        lines = []
        for process in self.path("/proc").glob("[0-9]*"):
            with suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
                lines.append((process / "cmdline").read_text(errors="replace").replace("\0", " ").strip())
        return [line for line in lines if line]

    def start_systemd(self):
        """Start `systemd --user` as lingering would. With no logind, SSH logins get no XDG_RUNTIME_DIR."""
        runtime, cgroup = f"/run/user/{self.uid}", f"user-{self.uid}"
        (self.machine.cgroup / cgroup).mkdir()
        self.run(
            f"""set -e
            mkdir -p /run/systemd/system /run/user /var/lib/systemd/linger
            touch /var/lib/systemd/linger/{self.user}
            install -d -m 700 -o {self.user} -g {self.user} {runtime}
            chown -R {self.user}: /sys/fs/cgroup/{cgroup}""",
            root=True,
        )
        self.env["XDG_RUNTIME_DIR"] = runtime
        self.start_daemon(["/lib/systemd/systemd", "--user"], cgroup=cgroup)
        self.wait_for_systemd("--user")

    def wait_for_systemd(self, scope):
        def state():
            return self.run(["systemctl", scope, "is-system-running"], check=False, root=scope == "--system")

        wait_until(lambda: state().stdout.strip() in ("running", "degraded"), explain=state)

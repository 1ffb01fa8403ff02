"""The `ssh` kind: the OpenSSH client, through a master connection that is kept for the next run."""

import math
import os
import re
import signal
import socket
import stat
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from hermes_ops.connection import handshakes, ssh_settings, tcp
from hermes_ops.connection.alarm import alarm
from hermes_ops.connection.failure import failure, host_key_failure, last_words, reason_in
from hermes_ops.connection.pipes import ProcessPipes
from hermes_ops.connection.ssh_settings import Settings, address
from hermes_ops.connection.target import Target
from hermes_ops.model.digest import digest
from hermes_ops.model.errors import HostError

KEPT_SECONDS = 60
_SSH_ITSELF_FAILED = 255
_NAME_LENGTH = 20
_LONGEST_FOLDER = 103 - 17 - _NAME_LENGTH - 1  # macOS's limit, less a suffix that ssh adds for a moment

_ALWAYS = (
    "BatchMode=yes",
    "ClearAllForwardings=yes",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "NoHostAuthenticationForLocalhost=no",
    f"ServerAliveInterval={tcp.KEEPALIVE_SECONDS}",
    f"ServerAliveCountMax={tcp.KEEPALIVE_COUNT}",
)
# An OpenSSH that does not list one of these would refuse it.
_WHERE_KNOWN = ("GSSAPIDelegateCredentials=no", "StdinNull=no")
_SESSION_WHERE_KNOWN = ("SessionType=default", "ForkAfterAuthentication=no")
_CHATTER = re.compile(rb"^(debug\d:|OpenSSH_|Authenticated |Transferred:|Bytes per second).*", re.MULTILINE)


class ClientPipes(ProcessPipes):
    def link_broke(self) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(2)
        return self.process.returncode == _SSH_ITSELF_FAILED

    def close(self) -> None:
        self.process.terminate()  # With no terminal on the host, its program only sees its input end.
        super().close()


def start(target: Target, settings: Settings, command: str) -> ClientPipes:
    return ClientPipes([*session(target, settings), command], never_asking())


def session(target: Target, settings: Settings, *flags: str) -> list[str]:
    """Log in if need be. Returns the `ssh` command line that runs one more word on the host."""
    master = settings.get("controlpath", "")  # The user's own may have taken a second factor to open.
    if not _listens(master):
        name = digest(repr((target.ssh_args, settings)))[:_NAME_LENGTH]
        master = str(socket_folder() / name)
        if not _listens(master):
            _open_master(target, settings, master)
    options = ["ControlMaster=no", "LogLevel=ERROR", *_known(_SESSION_WHERE_KNOWN, settings)]
    return _ssh(target, settings, options, master, *flags)


def socket_folder() -> Path:
    """Whoever can reach a socket in here can use its login."""
    name = f"hermes-ops-{os.getuid()}"
    folder = Path(tempfile.gettempdir(), name)
    if len(bytes(folder)) > _LONGEST_FOLDER:
        folder = Path("/tmp", name)
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise failure(
            "ssh_config",
            f"{folder} is for SSH control sockets, but is not a private folder of yours",
            "Remove it, or set TMPDIR to another folder.",
        )
    return folder


def _open_master(target: Target, settings: Settings, master: str) -> None:
    """Log in, and leave the connection in the background, holding nothing of ours."""
    # Under a name of its own at first. A master that finds its socket taken would stay for ever.
    fresh = os.path.join(os.path.dirname(master), os.urandom(_NAME_LENGTH // 2).hex())
    options = ["ControlMaster=yes", f"ControlPersist={KEPT_SECONDS}"]
    # Without -v, a kept master throws away what a jump host has to say.
    command = _ssh(target, settings, options, fresh, "-f", "-N", "-v")
    with handshakes.turn(settings), tempfile.TemporaryFile() as log:
        login = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            env=never_asking(),
            start_new_session=True,
        )
        with alarm(target.timeout, lambda: _end_with_proxy(login)) as late:
            login.wait()
        log.seek(0)
        said = log.read()
    if late.is_set():
        raise failure("connect_timeout", f"{address(settings)}: no SSH login within {target.timeout:g} s")
    error = _explain(said, settings)
    if login.returncode:
        raise error
    if error.check.reason == "host_key_changed":  # a jump host's, which its own settings let through
        ssh_settings.run("ssh", "-F", os.devnull, "-S", _literal(fresh), "-O", "exit", "host")
        raise error
    os.replace(fresh, master)


def _ssh(target: Target, settings: Settings, options: list[str], master: str, *flags: str) -> list[str]:
    accepts_new = settings["stricthostkeychecking"] in ("false", "accept-new")
    options = [
        *options,
        *_ALWAYS,
        *_known(_WHERE_KNOWN, settings),
        f"StrictHostKeyChecking={'accept-new' if accepts_new else 'yes'}",
        f"ConnectTimeout={math.ceil(target.timeout)}",
    ]
    # Of two -o options ssh takes the first, and of two flags the last, so ours surround the user's.
    before = [f"-o{option}" for option in options]
    after = ["-a", "-x", "-T", "-S", _literal(master), *flags]
    return ["ssh", *before, *ssh_settings.arguments(target), *after, "--", target.host]


def _known(options: tuple[str, ...], settings: Settings) -> list[str]:
    return [option for option in options if option.partition("=")[0].lower() in settings]


def _literal(path: str) -> str:
    return path.replace("%", "%%")


def never_asking() -> dict[str, str]:
    """BatchMode does not reach a jump host's ssh. With no terminal and no askpass, that cannot ask either."""
    return os.environ | {"SSH_ASKPASS_REQUIRE": "never", "SSH_ASKPASS": "false"}


def _listens(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(path)
        except OSError:
            return False
    return True


def _end_with_proxy(login: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(login.pid, signal.SIGKILL)


def _explain(log: bytes, settings: Settings) -> HostError:
    said = _CHATTER.sub(b"", log)
    reason = reason_in(said.decode(errors="replace"))
    if not reason.startswith("host_key_"):
        return failure(reason, f"{address(settings)}: {last_words(said)}")
    proxied = "proxyjump" in settings or "proxycommand" in settings
    whose = address(settings) + (" or its jump host" if proxied else "")
    offered = re.findall(rb"Server host\w* \w+: \S+ ([\w:+/]+)", log)
    return host_key_failure(reason, whose, offered[-1].decode() if offered else "not shown")

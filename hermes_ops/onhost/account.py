"""The account that the program acts as, and the commands that it runs as that account."""

from __future__ import annotations

import os
import pwd
from typing import NamedTuple

from hermes_ops.model.container import INSIDE
from hermes_ops.model.errors import HostError, Refused

# Everything else stays behind: a controller's shell holds other hosts' tokens.
_INHERITED = ("HOME", "PATH", "SHELL", "LANG", "TZ", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR")
_INHERITED_PREFIXES = ("LC_", "XDG_", "PIP_", "UV_", "PIPX_")


class Output(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def last_line(self) -> str:
        return (self.err.strip() or self.out.strip() or f"exit code {self.code}").splitlines()[-1]


def act_as_owner(user: str | None, home: str) -> None:
    """As root, take on `user` or else the owner of `home`. Root stays the real user, for `as_root`."""
    if os.geteuid() != 0 or (user is None and not os.path.exists(home)):
        return
    try:
        entry = pwd.getpwnam(user) if user else pwd.getpwuid(os.stat(home).st_uid)
        uid, gid, folder = entry.pw_uid, entry.pw_gid, entry.pw_dir
        groups = os.getgrouplist(entry.pw_name, gid)
    except KeyError:
        if user:
            raise Refused("account", f"There is no account {user}.", "Correct hermes.user.") from None
        owner = os.stat(home)  # a container's user, whom this machine does not know
        uid, gid, folder, groups = owner.st_uid, owner.st_gid, home, []
    if uid != 0:
        os.setgroups(groups)
        os.setegid(gid)
        os.seteuid(uid)
        os.environ["HOME"] = folder
        os.environ.pop("XDG_RUNTIME_DIR", None)


def name() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())


def environment(**extra: str) -> dict[str, str]:
    kept = {
        key: value
        for key, value in os.environ.items()
        if key in _INHERITED
        or key.startswith(_INHERITED_PREFIXES)
        or key.lower().endswith("_proxy")
        or INSIDE in os.environ  # a container's variables are Hermes's own
    }
    return {**kept, "USER": name(), "LOGNAME": name(), **extra}


def which(program: str, *other_folders: str) -> str | None:
    for folder in (*os.get_exec_path(), *other_folders):
        path = os.path.join(os.path.expanduser(folder), program)
        if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK, effective_ids=True):
            return path
    return None


def run(
    command: list[str],
    *,
    env: dict[str, str] | None = None,
    stdin: str = "",
    timeout: float = 30,
    as_root: bool = False,
    keep_open: tuple[int, ...] = (),
) -> Output:
    import subprocess  # 12 ms that a run without changes never needs

    root_already = as_root and os.getuid() == 0
    try:
        done = subprocess.run(
            ["sudo", "-n", *command] if as_root and not root_already else command,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=env or environment(),
            cwd=working_folder(),
            timeout=timeout,
            pass_fds=keep_open,
            user=0 if root_already else os.geteuid(),
            group=os.getgid() if root_already else os.getegid(),
        )
    except FileNotFoundError as error:
        return Output(127, "", f"{error.filename}: not found")
    except subprocess.TimeoutExpired:
        program = os.path.basename(command[0])
        raise HostError(
            "command",
            f"{program} did not finish in {timeout:g} s.",
            "See what holds it up on the host.",
            "timeout",
        ) from None
    return Output(done.returncode, done.stdout, done.stderr)


def working_folder() -> str:
    home = os.path.expanduser("~")
    return home if os.path.isdir(home) else "/"

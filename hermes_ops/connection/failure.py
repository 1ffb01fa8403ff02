"""Why a connection failed: a stable word for scripts, and what to do about it."""

from typing import Literal

from hermes_ops.model.errors import HostError, Refused, Unreachable

Reason = Literal[
    "unknown_name",
    "no_route",
    "connection_refused",
    "connect_timeout",
    "ssh_failed",
    "auth_failed",
    "host_key_unknown",
    "host_key_changed",
    "host_key_revoked",
    "ssh_config",
    "needs_openssh",
    "sudo_refused",
    "no_python",
    "login_failed",
    "timeout",
    "connection_lost",
    "program_ended",
    "bad_reply",
    "closed",
]

_AGAIN = "The host finishes what it had begun by itself. Run the command again to see how that ended."
_TRY_SSH = "Try `ssh -v` to this host, which shows where it stops."

ADVICE: dict[Reason, tuple[type[HostError], str]] = {
    "unknown_name": (Unreachable, "Check ansible_host, and that the VPN or DNS which knows it is up."),
    "no_route": (Unreachable, "Check that the host is on, and that this machine is on its network."),
    "connection_refused": (Unreachable, "Check that sshd runs there, and on this port (ansible_port)."),
    "connect_timeout": (Unreachable, "Check that the host is awake, and that no firewall drops SSH."),
    "ssh_failed": (Unreachable, _TRY_SSH),
    "auth_failed": (
        Unreachable,
        "Check ansible_user and ansible_ssh_private_key_file. Unlock a locked key with `ssh-add`: "
        "hermes-ops never asks for a password.",
    ),
    "host_key_unknown": (Refused, "Connect once with `ssh`, and accept the key if its fingerprint is right."),
    "host_key_changed": (
        Refused,
        "Find out why it changed. If the host was rebuilt, remove the old key with `ssh-keygen -R`, "
        "then connect once with `ssh`.",
    ),
    "host_key_revoked": (Refused, "Give the host a new key, and put that in known_hosts."),
    "ssh_config": (HostError, "Mend the SSH config or ansible_ssh_common_args, until `ssh -G HOST` works."),
    "needs_openssh": (Refused, "Remove ansible_connection for this host, or set it to ssh."),
    "sudo_refused": (Refused, "Allow it in sudoers, or log in as that account (ansible_user)."),
    "no_python": (HostError, "Install Python 3.9 or later there, or set ansible_python_interpreter to one."),
    "login_failed": (HostError, "Check that `ssh HOST true` returns at once, and the login scripts if not."),
    "timeout": (HostError, _AGAIN),
    "connection_lost": (Unreachable, _AGAIN),
    "program_ended": (HostError, "See whether the host ran out of memory, then run the command again."),
    "bad_reply": (HostError, "See what else writes to this login's output. If nothing does, report a bug."),
    "closed": (HostError, _AGAIN),
}


def failure(reason: Reason, detail: str, fix: str | None = None) -> HostError:
    error, usual_fix = ADVICE[reason]
    return error("connection", detail, fix or usual_fix, reason)


def last_words(output: bytes) -> str:
    """The end of what a program printed, as one short line that cannot steer a terminal."""
    lines = [line.strip() for line in output.decode(errors="replace").splitlines() if line.strip()]
    text = "; ".join(lines[-3:])[-400:]
    return "".join(character if character.isprintable() else "?" for character in text)

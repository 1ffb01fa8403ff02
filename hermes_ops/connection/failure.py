"""Why a connection failed: a stable word for scripts, and what to do about it."""

from typing import Literal

from hermes_ops.model.errors import HostError, Refused, Skipped, Unreachable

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
    "no_shell",
    "no_container",
    "no_python",
    "login_failed",
    "timeout",
    "connection_lost",
    "program_ended",
    "bad_reply",
    "closed",
]

_AGAIN = "The host finishes what it had begun by itself. Run the command again to see how that ended."

ADVICE: dict[Reason, tuple[type[HostError], str]] = {
    "unknown_name": (
        Unreachable,
        "Check the name (ansible_host), and that the VPN or DNS which knows it is up.",
    ),
    "no_route": (Unreachable, "Check that the host is on, and that this machine is on its network."),
    "connection_refused": (Unreachable, "Check that sshd runs there, and on this port (ansible_port)."),
    "connect_timeout": (Unreachable, "Check that the host is awake, and that no firewall drops SSH."),
    "ssh_failed": (Unreachable, "Try `ssh -v` to this host, which shows where it stops."),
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
    "no_shell": (Skipped, "Do this where it runs, or give it another ansible_connection."),
    "no_container": (Unreachable, "Check that `docker exec CONTAINER true` works for this account."),
    "no_python": (HostError, "Install Python 3.9 or later there, or set ansible_python_interpreter to one."),
    "login_failed": (HostError, "Check that `ssh HOST true` returns at once, and the login scripts if not."),
    "timeout": (HostError, _AGAIN),
    "connection_lost": (Unreachable, _AGAIN),
    "program_ended": (HostError, "See whether the host ran out of memory, then run the command again."),
    "bad_reply": (HostError, "See what else writes to this login's output. If nothing does, report a bug."),
    "closed": (HostError, _AGAIN),
}

# In what OpenSSH and the C library say. The first that fits is the cause.
_SIGNS: dict[str, Reason] = {
    "revoked host key": "host_key_revoked",
    "host identification has changed": "host_key_changed",
    "host key verification failed": "host_key_unknown",
    "permission denied (": "auth_failed",
    "too many authentication failures": "auth_failed",
    "could not resolve hostname": "unknown_name",
    "connection refused": "connection_refused",
    "no route to host": "no_route",
    "network is unreachable": "no_route",
    "host is down": "no_route",
    "timed out": "connect_timeout",
}
_HOST_KEY_STATES = {
    "host_key_revoked": "is marked @revoked in known_hosts",
    "host_key_changed": "differs from the one in known_hosts",
    "host_key_unknown": "is not in known_hosts",
}


def failure(reason: Reason, detail: str, fix: str | None = None) -> HostError:
    error, usual_fix = ADVICE[reason]
    return error("connection", detail, fix or usual_fix, reason)


def no_shell(host: str) -> HostError:
    return failure("no_shell", f"{host} is known only over HTTP, so it has no shell to run this in")


def host_key_failure(reason: Reason, host: str, fingerprint: str) -> HostError:
    return failure(reason, f"the host key of {host} {_HOST_KEY_STATES[reason]} (offered: {fingerprint})")


def reason_in(message: str) -> Reason:
    lowered = message.lower()
    return next((reason for sign, reason in _SIGNS.items() if sign in lowered), "ssh_failed")


def last_words(output: bytes) -> str:
    """The end of what a program printed, as one short line that cannot steer a terminal."""
    lines = [line.strip() for line in output.decode(errors="replace").splitlines() if line.strip()]
    text = "; ".join(lines[-3:])[-400:]
    return "".join(character if character.isprintable() else "?" for character in text)

"""The keys that `ssh HOST` would log in with, found without loading any cryptography."""

import base64
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hermes_ops.connection.ssh_settings import Settings, expand_home, run

_PLAIN_TYPES = ("ssh-ed25519", "ssh-rsa", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521")
_OPENSSH_HEADER = b"-----BEGIN OPENSSH PRIVATE KEY-----"
_PEM_HEADERS = (b"-----BEGIN RSA PRIVATE KEY-----", b"-----BEGIN EC PRIVATE KEY-----")


class Identity(NamedTuple):
    path: str | None = None  # a key file, or else:
    agent_key: str | None = None  # the base64 of a key in the agent
    special: str | None = None  # why it takes OpenSSH to use it


def agent_socket(settings: Settings) -> str | None:
    named = settings.get("identityagent", "SSH_AUTH_SOCK")
    if named == "SSH_AUTH_SOCK" or named.startswith("$"):
        return os.environ.get(named.removeprefix("$"))
    return None if named == "none" else expand_home(named)


def find(settings: Settings) -> tuple[Identity, ...]:
    """In OpenSSH's order: configured keys that the agent holds, the agent's others, then files."""
    agent = agent_socket(settings)
    others = dict(_agent_keys(agent)) if agent else {}
    in_agent, files = [], []
    for path in map(expand_home, settings.get("identityfile", "").splitlines()):
        if "%" in path or "${" in path:
            files.append(Identity(path, special=f"the token in IdentityFile {path}"))
        elif os.path.exists(f"{path}-cert.pub"):
            files.append(Identity(path, special=f"the certificate {path}-cert.pub"))
        elif os.path.exists(path) or os.path.exists(f"{path}.pub"):
            public, usable = _inspect(path)
            if public in others:
                in_agent.append(others.pop(public))
            else:
                files.append(Identity(path, special=None if usable else f"the locked or special key {path}"))
    return (*in_agent, *(others.values() if settings["identitiesonly"] == "no" else ()), *files)


@cache
def _agent_keys(agent: str) -> dict[str, Identity]:
    listing = run("ssh-add", "-L", SSH_AUTH_SOCK=agent)
    lines = os.fsdecode(listing.stdout).splitlines() if listing.returncode == 0 else []
    return {
        key: Identity(agent_key=key, special=None if kind in _PLAIN_TYPES else f"the agent's {kind} key")
        for kind, key, *_ in (line.split() for line in lines if " " in line)
    }


def _inspect(path: str) -> tuple[str, bool]:
    """A key file's public half if it shows one, and whether it is a plain key, unlocked and private."""
    try:
        text = Path(path if os.path.exists(path) else f"{path}.pub").read_bytes()
        if not text.startswith(b"-----"):
            return text.split()[1].decode(), False
        private = not os.stat(path).st_mode & 0o077
        if not text.startswith(_OPENSSH_HEADER):
            return "", private and text.startswith(_PEM_HEADERS) and b"ENCRYPTED" not in text
        body = base64.b64decode(text.split(b"-----")[2]).removeprefix(b"openssh-key-v1\0")
        cipher, body = _take_string(body)
        _derivation, body = _take_string(body)
        _salt, body = _take_string(body)
        public, _ = _take_string(body[4:])  # after the count of keys
        plain = _take_string(public)[0].decode() in _PLAIN_TYPES
        return base64.b64encode(public).decode(), private and plain and cipher == b"none"
    except (OSError, ValueError, IndexError):
        return "", False


def _take_string(data: bytes) -> tuple[bytes, bytes]:
    end = 4 + int.from_bytes(data[:4], "big")
    return data[4:end], data[end:]

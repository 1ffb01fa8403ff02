"""The keys on file for a host. `ssh-keygen -F` tells the same, at the cost of a process for each host."""

import hmac
import os
import re
from base64 import b64decode
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hermes_ops.connection.ssh_settings import Settings, expand_home


class KnownKey(NamedTuple):
    marker: str  # "@revoked", "@cert-authority" or nothing
    type: str
    base64: str


def known_hosts_files(settings: Settings) -> list[str]:
    files = f"{settings['userknownhostsfile']} {settings['globalknownhostsfile']}".split()
    return [expand_home(file) for file in files if file != "none"]


def known_name(settings: Settings) -> str:
    """The name that the host's key is filed under."""
    host, port = settings["hostname"], settings["port"]
    return settings.get("hostkeyalias") or (host if port == "22" else f"[{host}]:{port}")


def known_keys(settings: Settings) -> tuple[KnownKey, ...]:
    name = known_name(settings)
    return tuple(key for file in known_hosts_files(settings) for key in keys_in(file, name))


def keys_in(file: str, name: str) -> list[KnownKey]:
    try:
        content = Path(file).read_bytes()
    except OSError:
        return []
    wanted = os.fsencode(name.lower())
    return [key for is_for, key in _entries(content) if is_for(wanted)]


@lru_cache(maxsize=8)
def _entries(content: bytes) -> list[tuple[Callable[[bytes], bool], KnownKey]]:
    entries = []
    for words in map(bytes.split, content.split(b"\n")):
        marker = words.pop(0) if words and words[0].startswith(b"@") else b""
        if len(words) >= 3 and not words[0].startswith(b"#"):
            is_for = _hashed(words[0]) if words[0].startswith(b"|") else _listed(words[0].lower().split(b","))
            entries.append((is_for, KnownKey(*map(os.fsdecode, (marker, words[1], words[2])))))
    return entries


def _hashed(field: bytes) -> Callable[[bytes], bool]:
    try:
        salt, mark = map(b64decode, field.removeprefix(b"|1|").split(b"|"))
    except ValueError:
        return lambda _: False
    return lambda name: hmac.digest(salt, name, "sha1") == mark


def _listed(patterns: list[bytes]) -> Callable[[bytes], bool]:
    """Any pattern will do, unless one with a `!` matches too."""
    if not re.search(rb"[*?!]", b"".join(patterns)):
        return patterns.__contains__

    def is_for(name: bytes) -> bool:
        # A bracket is itself, as in [host]:2222.
        hits = [it for it in patterns if fnmatchcase(name, it.removeprefix(b"!").replace(b"[", b"[[]"))]
        return bool(hits) and not any(hit.startswith(b"!") for hit in hits)

    return is_for

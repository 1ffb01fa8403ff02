"""Comparing content without showing it."""

from __future__ import annotations

import hashlib


def digest(content: str | bytes) -> str:
    data = content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()


def salted(salt: str, unsalted: str) -> str:
    """A digest as it may leave a host: comparable within one run, and useless after it."""
    return digest(salt + unsalted)[:32]


def fingerprint(salt: str, content: str | bytes) -> str:
    return salted(salt, digest(content))

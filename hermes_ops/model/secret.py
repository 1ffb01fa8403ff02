"""A secret is a type of its own, so that printing one by accident shows nothing."""

from __future__ import annotations

MASK = "********"


class Secret:
    __slots__ = ("_value",)

    def __init__(self, value: str) -> None:
        self._value = value

    def reveal(self) -> str:
        return self._value

    def __repr__(self) -> str:
        return MASK

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Secret) and self._value == other._value

    def __hash__(self) -> int:
        return hash(self._value)


def digest(content: str | bytes) -> str:
    import hashlib  # which loads OpenSSL, and reading an inventory has no need of that

    data = content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()


def salted(salt: str, unsalted: str) -> str:
    """A digest as it may leave a host: comparable within one run, and useless after it."""
    return digest(salt + unsalted)[:32]


def fingerprint(salt: str, content: str | bytes) -> str:
    return salted(salt, digest(content))

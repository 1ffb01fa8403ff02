"""Where something listens."""

from __future__ import annotations

from typing import NamedTuple

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def from_inside(self) -> Address:
        """Where its own machine can call it."""
        return self._replace(host=_LOOPBACK_FOR.get(self.host, self.host))


def is_wildcard(host: str | None) -> bool:
    return host in _LOOPBACK_FOR

"""Where something listens."""

from __future__ import annotations

from typing import NamedTuple


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def from_inside(self) -> Address:
        """Where its own machine can call it."""
        loopback = "::1" if ":" in self.host else "127.0.0.1"
        return self._replace(host=loopback) if is_wildcard(self.host) else self


def is_wildcard(host: str | None) -> bool:
    """0.0.0.0 or ::, however it is spelled."""
    return bool(host and not host.strip("0.:"))

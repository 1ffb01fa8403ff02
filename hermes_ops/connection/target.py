"""How to reach one host, as the inventory's `ansible_*` variables say."""

from dataclasses import dataclass
from typing import Literal

ConnectionKind = Literal["local", "paramiko", "ssh"]


@dataclass(frozen=True)
class Target:
    host: str
    kind: ConnectionKind | None = None  # None: whatever `ssh HOST` reaches
    user: str | None = None
    port: int | None = None
    key_file: str | None = None
    ssh_args: tuple[str, ...] = ()
    python: str | None = None
    become: str | None = None  # the account to switch to after logging in
    timeout: float = 10.0  # seconds to connect

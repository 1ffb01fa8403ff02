"""What a host remembers of past applies."""

from __future__ import annotations

from typing import NamedTuple, Union

KeyPath = tuple[Union[str, int], ...]
Place = tuple[str, str, KeyPath]  # profile, file, and the key in that file


class Claim(NamedTuple):
    """One managed value, and what becomes of it when the inventory drops it."""

    profile: str
    file: str
    path: KeyPath
    resource: str
    name: str
    value: str | None  # a digest of what we left there; salted whenever it leaves the host
    secret: bool = False
    reverts: bool = False  # False: dropping it only releases it
    whole: int = 0  # if not 0, dropping it removes all of path[:whole], whoever has edited that
    depth: int = 0  # path[:depth] is the outermost thing that we made or replaced
    previous: str | None = None  # what stood at path[:depth]

    @property
    def place(self) -> Place:
        return self.profile, self.file, self.path


class Stamp(NamedTuple):
    """Who applied, and from which commit of the inventory."""

    by: str
    commit: str | None


class Debt(NamedTuple):
    """A restart that one gateway process still owes. Any newer process has paid it."""

    process: str
    reasons: list[str]


class Record(NamedTuple):
    fleet: str | None
    last: Stamp | None  # an apply from a checkout that lacks its commit does not replace it
    claims: list[Claim]
    debts: dict[str, Debt]
    unproven: list[tuple[str, str]]  # (profile, peer) that no DM has crossed since it was written

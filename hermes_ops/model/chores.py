"""The steps of a transaction that are more than replacing a file."""

from __future__ import annotations

from typing import Any, NamedTuple, Union


class CopyOf(NamedTuple):
    """A .env value that goes from one profile to another without leaving the host."""

    profile: str
    name: str


class RoutineEdit(NamedTuple):
    profile: str
    name: str
    fields: dict[str, Any] | None  # None removes the job
    timezone: str


class SnapshotEdit(NamedTuple):
    """Lets a job go on running under the profile's new model."""

    profile: str
    id: str
    fields: dict[str, str | None]


class SkillEdit(NamedTuple):
    profile: str
    name: str
    old: str | None  # the digest that was planned on
    files: dict[str, str] | None  # all that it is to have; None removes the skill
    contents: dict[str, bytes]  # of the files that differ
    keep: bool  # what is there is someone's own writing


class SkillsCopy(NamedTuple):
    profile: str
    source: str
    without: list[str]


class ArchiveProfile(NamedTuple):
    profile: str


Chore = Union[RoutineEdit, SnapshotEdit, SkillEdit, SkillsCopy, ArchiveProfile]

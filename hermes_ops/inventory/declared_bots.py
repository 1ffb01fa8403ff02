"""What an inventory declares of a bot: how its profile is made, its skills, routines and Bot Mode."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from hermes_ops.inventory.declared import Lookup


class Creation(NamedTuple):
    """Matters only while the profile does not exist."""

    empty: bool = False
    clone: str | None = None


class Script(NamedTuple):
    name: str
    text: str


class Routine(NamedTuple):
    schedule: str  # as Hermes shows it
    prompt: "str | Lookup | None" = None
    script: Script | None = None
    deliver: str | None = None
    enabled: bool = True


class Skill(NamedTuple):
    name: str  # of its folder
    folder: Path
    files: Mapping[str, str]  # path: digest
    digest: str
    listed_as: str | None  # the name that Hermes shows. None if it shows it only on some systems


class Skills(NamedTuple):
    install: tuple[Skill, ...] = ()
    enable: tuple[str, ...] = ()
    disable: tuple[str, ...] = ()


class BotMode(NamedTuple):
    title: str | None = None
    hidden: bool | None = None

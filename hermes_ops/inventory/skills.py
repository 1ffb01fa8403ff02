"""The key `skills`: folders on the controller, and names to switch on or off."""

import functools
import os
import re
import stat
from pathlib import Path
from typing import Any

from hermes_ops.inventory.declared_bots import Skill, Skills
from hermes_ops.inventory.files import read_text
from hermes_ops.inventory.kinds import Kind, ListOf, Reader, Section, valid
from hermes_ops.inventory.mistakes import Place, Unusable
from hermes_ops.inventory.outside import Outside
from hermes_ops.inventory.scalars import LINE
from hermes_ops.inventory.values import Layers

INDEX = "SKILL.md"
MAX_FILES = 20_000
MAX_BYTES = 64 * 1024 * 1024


class _Unfit(Exception):
    """Why a folder cannot be installed."""


class _Folder(Kind):
    """One skill, or a folder of them."""

    def read(self, layers: Layers, reader: Reader) -> tuple[Skill, ...] | None:
        name, outside, place = LINE.read(layers, reader), reader.scope.outside, layers[-1].place
        if name is None:
            return None
        bases = (outside.folder / base / os.path.expanduser(name) for base in ("", "skills", "files"))
        found = next(filter(os.path.isdir, bases), None)
        if found is None:
            raise Unusable(place, "no such folder beside the inventory, or in its skills/ or files/.")
        folder = Path(os.path.abspath(found))
        try:
            indexes = (
                [folder / INDEX] if (folder / INDEX).is_file() else sorted(folder.glob(f"[!.]*/{INDEX}"))
            )
            if not indexes:
                raise _Unfit(f"neither the folder nor any folder in it has a {INDEX}. Add one.")
            return tuple(_skill(outside, index.parent) for index in indexes)
        except OSError as error:
            raise Unusable(place, f"{error.filename} cannot be read: {error.strerror}.") from None
        except _Unfit as unfit:
            raise Unusable(place, str(unfit)) from None


@functools.lru_cache(maxsize=4096)
def _skill(_once_for: Outside, folder: Path) -> Skill:
    from hermes_ops.onhost import folders

    files: dict[str, str] = {}
    size = 0
    for path, entry in folders.walk(str(folder)):
        if entry.is_symlink() and not Path(entry.path).resolve().is_relative_to(folder.resolve()):
            raise _Unfit(
                f"{entry.path} links out of the skill, and would send that file to hosts. Copy it in."
            )
        status = entry.stat()
        if not stat.S_ISREG(status.st_mode):
            raise _Unfit(f"{entry.path} is not a plain file. Remove it.")
        size += status.st_size
        if size > MAX_BYTES or len(files) >= MAX_FILES:
            raise _Unfit(f"{folder} holds more than {MAX_FILES:,} files or {MAX_BYTES >> 20} MB. Split it.")
        files[path] = folders.file_digest(entry.path, status.st_mode)
    return Skill(folder.name, folder, files, folders.summary(files), _listed_as(folder))


def _listed_as(folder: Path) -> str | None:
    text = read_text(folder / INDEX, str(folder / INDEX))
    header = text[3:].partition("\n---")[0] if text.startswith("---") else ""
    if re.search(r"(?m)^(?:platforms|environments):", header):
        return None
    name = re.search(r"(?m)^name:(.*)", header)
    return ((name and name[1].partition(" #")[0].strip().strip("\"'")) or folder.name)[:64]


class SkillsKind(Kind):
    """A bare list is short for `{install: [...]}`."""

    install = ListOf(_Folder())
    section = Section({"install": install, "enable": ListOf(LINE), "disable": ListOf(LINE)})

    def read(self, layers: Layers, reader: Reader) -> Skills:
        written: dict[str, list[Any]] = {}
        for layer in layers:
            shape = reader.shape(layer).data
            if shape is None:
                written = {}
            else:
                written |= (
                    self.section.gather([layer], reader) if isinstance(shape, dict) else {"install": [layer]}
                )
        place = layers[-1].place
        fields = valid(self.section.fields(written, reader, place))
        skills = Skills(**{**fields, "install": _distinct(fields.get("install", ()), place)})
        if both := sorted({*skills.enable} & {*skills.disable}):
            raise Unusable(place, f"{both[0]} is under both enable and disable. Keep one.")
        return skills


def _distinct(groups: tuple[tuple[Skill, ...], ...], place: Place) -> tuple[Skill, ...]:
    by_name: dict[str, Skill] = {}
    for skill in (skill for group in groups for skill in group):
        if by_name.setdefault(skill.name.lower(), skill).folder != skill.folder:
            raise Unusable(place, f"two folders are named {skill.name}. Rename one.")
    return tuple(by_name.values())

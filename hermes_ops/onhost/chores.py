"""A transaction's cron jobs, skill folders and archives. Each step is noted in the journal first.

A folder is never edited in place: its successor is built apart, and the two are swapped by renaming.
"""

from __future__ import annotations

import os
import shutil
import time
from typing import Any, NamedTuple

from hermes_ops.hermes import layout
from hermes_ops.model.chores import ArchiveProfile, Chore, RoutineEdit, SkillEdit, SkillsCopy, SnapshotEdit
from hermes_ops.model.errors import HostError
from hermes_ops.onhost import belongings, folders, jobs, stored
from hermes_ops.onhost.home import Home

_SCRATCH = "scratch"


class Swap(NamedTuple):
    path: str
    aside: str | None  # where what stood there goes; None if nothing did
    rejected: str  # where its successor goes if the swap is undone


def still_hold(home: Home, chores: list[Chore]) -> bool:
    return all(_digest(_target(home, edit)) == edit.old for edit in chores if isinstance(edit, SkillEdit))


class Chores:
    def __init__(self, home: Home, chores: list[Chore], number: int) -> None:
        self._home = home
        self._stamp = f"{number:06}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}"
        self._patches = jobs.patches(home, [c for c in chores if isinstance(c, (RoutineEdit, SnapshotEdit))])
        # A clone comes after its source's new skills, and before its own.
        clones = [chore.profile for chore in chores if isinstance(chore, SkillsCopy)]
        filled = sorted(
            (chore for chore in chores if isinstance(chore, (SkillEdit, SkillsCopy))),
            key=lambda c: (clones.index(c.profile) if c.profile in clones else -1, isinstance(c, SkillEdit)),
        )
        self._filled = [(chore, self._swap(chore, index)) for index, chore in enumerate(filled)]
        self._archived = [self._swap(chore, 0) for chore in chores if isinstance(chore, ArchiveProfile)]

    def notes(self) -> dict[str, Any]:
        """For the journal, and from there for `take_back`."""
        return {"jobs": self._patches, "swaps": [*(swap for _, swap in self._filled), *self._archived]}

    def write(self) -> None:
        self.tidy()
        draft, signatures = self._home.ours(_SCRATCH, "draft"), {}
        for chore, swap in self._filled:
            if isinstance(chore, SkillsCopy):
                self._copy_skills(chore, draft)
            elif chore.files is not None:
                _build(chore, chore.files, swap.path, draft)
            if swap.aside:
                _move(swap.path, swap.aside)
            if os.path.isdir(draft):
                _move(draft, swap.path)
            if isinstance(chore, SkillEdit) and chore.files is not None:
                signatures[swap.path] = [folders.signature(swap.path), folders.summary(chore.files)]
        if signatures:
            known = {**belongings.load_signatures(self._home), **signatures}
            stored.save(self._home, stored.SKILL_SIGNATURES, {"folders": known})
        jobs.apply(self._patches)

    def archive(self) -> None:
        """After their gateways have stopped, and before one that serves every profile starts."""
        while self._archived:
            path, aside, _ = self._archived.pop()
            if aside:
                _move(path, aside)

    def tidy(self) -> None:
        shutil.rmtree(self._home.ours(_SCRATCH), ignore_errors=True)

    def _swap(self, chore: SkillEdit | SkillsCopy | ArchiveProfile, index: int) -> Swap:
        path, folder = _target(self._home, chore), f"{self._stamp}-{chore.profile}"
        if isinstance(chore, ArchiveProfile):
            aside = self._home.ours("archive", folder)
        elif isinstance(chore, SkillEdit) and chore.keep:
            aside = self._home.ours("skills", folder, chore.name)
        else:
            aside = self._home.ours(_SCRATCH, str(index))
        rejected = self._home.ours("undone", folder, os.path.basename(path))
        return Swap(path, aside if os.path.lexists(path) else None, rejected)

    def _copy_skills(self, copy: SkillsCopy, draft: str) -> None:
        source = self._home.path(copy.source, layout.SKILLS)
        if not os.path.isdir(source):
            return
        try:
            shutil.copytree(
                source, draft, symlinks=True, ignore=lambda at, _: copy.without if at == source else []
            )
        except shutil.Error as error:
            path = error.args[0][0][0]
            fix = "Mend its owner and mode, or free some space, then apply again."
            raise HostError("profile", f"{path} could not be copied.", fix, "write_failed") from None
        # The profile's new, empty folder makes way for the copy.
        os.rmdir(self._home.path(copy.profile, layout.SKILLS))


def take_back(notes: dict[str, Any]) -> list[str]:
    """Safe to repeat, from any point. Returns the files that could not be put back."""
    for path, aside, rejected in reversed(notes.get("swaps", [])):
        if aside and not os.path.lexists(aside):
            continue
        # Kept, because after a crash the bot may have worked in it for days.
        if os.path.lexists(path) and not os.path.lexists(rejected):
            _move(path, rejected)
        if aside:
            _move(aside, path)
    left = []
    for patch in (jobs.Patch(*row) for row in reversed(notes.get("jobs", []))):
        try:
            jobs.take_back(patch)
        except (HostError, OSError):
            left.append(f"The cron job {patch.id} in {patch.folder}")
    return left


def _target(home: Home, chore: SkillEdit | SkillsCopy | ArchiveProfile) -> str:
    if isinstance(chore, ArchiveProfile):
        return home.path(chore.profile)
    return home.path(chore.profile, layout.SKILLS, *([chore.name] if isinstance(chore, SkillEdit) else []))


def _digest(path: str) -> str | None:
    return folders.summary(folders.manifest(path)) if os.path.lexists(path) else None


def _build(edit: SkillEdit, wanted: dict[str, str], current: str, draft: str) -> None:
    for folder in {os.path.dirname(name) for name in wanted}:
        os.makedirs(os.path.join(draft, folder), exist_ok=True)
    for name, digest in wanted.items():
        path = os.path.join(draft, name)
        if name in edit.contents:
            with open(path, "wb") as file:
                file.write(edit.contents[name])
        else:
            shutil.copyfile(os.path.join(current, name), path)
        os.chmod(path, 0o755 if digest.endswith(folders.EXECUTABLE) else 0o644)
    if folders.manifest(draft) != wanted:
        detail = f"The files of the skill {edit.name} changed while it was being installed."
        raise HostError("skills", detail, "Apply again.", "changed_meanwhile", edit.profile)


def _move(source: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
    shutil.move(source, target)

"""`skills`: folders from the controller, and names in config.yaml's `skills.disabled`."""

import copy
from collections.abc import Iterator

from hermes_ops.hermes import layout
from hermes_ops.inventory.declared import Profile
from hermes_ops.inventory.declared_bots import Skill
from hermes_ops.model.check import Check
from hermes_ops.model.chores import SkillEdit
from hermes_ops.model.errors import Refused
from hermes_ops.model.record import KeyPath
from hermes_ops.model.transaction import Edits
from hermes_ops.resources.documents import Document
from hermes_ops.resources.observed import ABSENT, Observed, Tree, dig, unusable_file
from hermes_ops.resources.outlook import Outlook
from hermes_ops.resources.setting import Setting
from hermes_ops.yamlfile.read import YamlError

RESOURCE = "skill"
SWITCHES = "skills.disabled"  # stands for a file, so that each name in that list has an owner
_LONGEST_DIFF = 20


def settings(profile: Profile, observed: Observed) -> Iterator[Setting]:
    for skill in profile.skills.install:
        yield Setting(
            profile.name, RESOURCE, skill.name, layout.SKILLS, (skill.name,), skill, restorable=False
        )
    for names, value in ((profile.skills.disable, True), (profile.skills.enable, None)):
        yield from (Setting(profile.name, RESOURCE, name, SWITCHES, (name,), value) for name in names)


def refusals(profile: Profile, observed: Observed) -> Iterator[Check]:
    if not profile.skills.install or "edited_skill" in profile.allow:
        return
    document = SkillFolders(observed, profile.name, layout.SKILLS)
    for skill in profile.skills.install:
        if not document.holds((skill.name,), skill) and document.is_theirs(skill.name):
            path = f"{observed.facts.profiles[profile.name].path}/{layout.SKILLS}/{skill.name}"
            differences = ", ".join(line[2:] for line in document.diff((skill.name,), None, skill, False)[:3])
            detail = f"{path} was written or edited on the host. It differs in {differences}."
            fix = "Copy the edit to the controller, or declare `allow: [edited_skill]` to write over it."
            yield Check("skills", "fail", detail, fix, "edited_skill", profile.name)


class SkillFolders(Document):
    """Each skill's digest, by its name."""

    def _load(self) -> Tree:
        found = self.observed.facts.belongings[self.profile]
        if self.file in found.faults:
            raise unusable_file(self.profile, found.faults[self.file])
        self._found = found.skills
        return {name: folder.digest for name, folder in found.skills.items()}

    def is_theirs(self, name: str) -> bool:
        place = (self.profile, self.file, (name,))
        ours = [claim.value for claim in self.observed.facts.record.claims if claim.place == place]
        return name in self.original and self.fingerprint(self.original[name]) not in ours

    def holds(self, path: KeyPath, wanted: object) -> bool:
        return self.digest(self.get(path)) == self.digest(wanted)

    def digest(self, value: object) -> str | None:
        return value.digest if isinstance(value, Skill) else None if value is ABSENT else str(value)

    def is_secret(self, path: KeyPath, value: object) -> bool:
        return False

    def diff(self, path: KeyPath, old: object, new: object, secret: bool) -> list[str]:
        before, after = self._files(str(path[0])), new.files if isinstance(new, Skill) else {}
        lines = [
            f"{'+' if name not in before else '~' if name in after else '-'} {name}"
            for name in sorted({*before, *after})
            if before.get(name) != after.get(name)
        ]
        more = len(lines) - _LONGEST_DIFF
        return lines[:_LONGEST_DIFF] + [f"  and {more} more files"] * (more > 0)

    def save(self, edits: Edits) -> None:
        for name in sorted({*self.original, *self.tree}):
            old, new = self.original.get(name), self.tree.get(name)
            if isinstance(new, Skill):
                contents = _read(new, self._files(name))
                edit = SkillEdit(self.profile, name, old, dict(new.files), contents, self.is_theirs(name))
                edits.chores.append(edit)
            elif new is None:
                edits.chores.append(SkillEdit(self.profile, name, old, None, {}, self.is_theirs(name)))

    def _files(self, name: str) -> dict[str, str]:
        return self._found[name].files if name in self._found else {}


def _read(skill: Skill, there: dict[str, str]) -> dict[str, bytes]:
    differing = (name for name, digest in skill.files.items() if there.get(name) != digest)
    try:
        return {name: (skill.folder / name).read_bytes() for name in differing}
    except OSError as error:
        detail = f"{error.filename} cannot be read: {error.strerror}."
        raise Refused("skills", detail, "Apply again.", "changed_meanwhile") from None


class SkillSwitches(Document):
    """True for each disabled skill."""

    def _load(self) -> Tree:
        listed = dig(self.observed.yaml(self.profile), ("skills", "disabled"))
        names = listed if isinstance(listed, list) else [listed] if isinstance(listed, str) else []
        return {str(name).strip(): True for name in names}

    def is_secret(self, path: KeyPath, value: object) -> bool:
        return False

    def diff(self, path: KeyPath, old: object, new: object, secret: bool) -> list[str]:
        return [f"{'-' if new is ABSENT else '+'} {SWITCHES}: {path[0]}"]

    def save(self, edits: Edits) -> None:
        """On top of the other edits of config.yaml."""
        from hermes_ops.yamlfile.edit import rewrite

        outlook = Outlook(self.observed, self.profile, edits)
        config = copy.deepcopy(outlook.yaml())
        section = config["skills"] if isinstance(config.get("skills"), dict) else {}
        config["skills"] = section | {"disabled": list(self.tree)}
        if config["skills"] == {"disabled": []}:
            del config["skills"]
        try:
            edits.files[self.profile, layout.CONFIG] = rewrite(outlook.text(layout.CONFIG) or "", config)
        except YamlError as error:
            raise self.observed.refusal(self.profile, layout.CONFIG, error) from None

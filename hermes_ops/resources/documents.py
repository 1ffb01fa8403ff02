"""A profile's files as trees of keys, so that one reconciler serves them all."""

import copy
import json
from abc import ABC, abstractmethod

from msgspec import Struct

from hermes_ops.hermes import cron, layout
from hermes_ops.model.digest import digest, salted
from hermes_ops.model.record import KeyPath
from hermes_ops.model.secret import MASK, Secret
from hermes_ops.model.transaction import Edits, EnvValue, HostKey
from hermes_ops.resources import masking
from hermes_ops.resources.observed import ABSENT, Observed, Tree, dig
from hermes_ops.resources.setting import WHOLE_TEXT
from hermes_ops.yamlfile.read import YamlError, same

_LONGEST_DIFF = 40


class Document(ABC):
    def __init__(self, observed: Observed, profile: str, file: str) -> None:
        self.observed, self.profile, self.file = observed, profile, file
        self.original = self.tree = self._load()

    @abstractmethod
    def _load(self) -> Tree: ...

    @abstractmethod
    def save(self, edits: Edits) -> None:
        """Add this file's new content to the edits."""

    def get(self, path: KeyPath) -> object:
        return dig(self.tree, path)

    def put(self, path: KeyPath, value: object) -> None:
        """ABSENT removes the key."""
        if self.tree is self.original:
            self.tree = copy.deepcopy(self.original)
        parent = self.tree
        for key in path[:-1]:
            if not isinstance(parent.get(key), dict):
                parent[key] = {}
            parent = parent[key]
        if value is ABSENT:
            parent.pop(path[-1], None)
        else:
            parent[path[-1]] = value

    def holds(self, path: KeyPath, wanted: object) -> bool:
        return same(self.get(path), masking.revealed(wanted))

    def is_untidy(self, path: KeyPath) -> bool:
        """Whether a key that has the right value has to be written all the same."""
        return False

    def digest(self, value: object) -> str | None:
        return None if value is ABSENT else digest(_canonical(masking.revealed(value)))

    def fingerprint(self, value: object) -> str | None:
        unsalted = self.digest(value)
        return unsalted and salted(self.observed.salt, unsalted)

    def is_secret(self, path: KeyPath, value: object) -> bool:
        return value is not ABSENT and masking.is_secret(path, value)

    def diff(self, path: KeyPath, old: object, new: object, secret: bool) -> list[str]:
        key = ".".join(map(str, path))
        sides = [(sign, value) for sign, value in (("-", old), ("+", new)) if value is not ABSENT]
        return [f"{sign} {self._line(key, MASK if secret else self._shown(value))}" for sign, value in sides]

    def _line(self, key: str, shown: str) -> str:
        return f"{key}: {shown}"

    def _shown(self, value: object) -> str:
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)


def _canonical(value: object) -> str:
    if isinstance(value, dict):
        return repr(sorted((repr(key), _canonical(item)) for key, item in value.items()))
    return repr([_canonical(item) for item in value] if isinstance(value, list) else value)


class YamlDocument(Document):
    def _load(self) -> Tree:
        return self.observed.yaml(self.profile, self.file)

    def save(self, edits: Edits) -> None:
        from hermes_ops.yamlfile.edit import rewrite

        text = self.observed.text(self.profile, self.file) or ""
        try:
            edits.files[self.profile, self.file] = rewrite(text, masking.revealed(self.tree))
        except YamlError as error:
            raise self.observed.refusal(self.profile, self.file, error) from None


class TextDocument(Document):
    def _load(self) -> Tree:
        text = self.observed.text(self.profile, self.file)
        return {} if text is None else {WHOLE_TEXT[0]: text}

    def save(self, edits: Edits) -> None:
        edits.files[self.profile, self.file] = masking.revealed(self.tree.get(WHOLE_TEXT[0]))

    def holds(self, path: KeyPath, wanted: object) -> bool:
        return self.digest(self.get(path)) == self.digest(wanted)

    def digest(self, value: object) -> str | None:
        # An editor's byte-order mark or line endings are no change to the text.
        text = masking.revealed(value)
        return None if value is ABSENT else digest(text.removeprefix("\ufeff").replace("\r\n", "\n"))

    def is_secret(self, path: KeyPath, value: object) -> bool:
        return isinstance(value, Secret)

    def diff(self, path: KeyPath, old: object, new: object, secret: bool) -> list[str]:
        if secret:
            return super().diff((self.file,), old, new, secret)
        from difflib import unified_diff

        before, after = ([] if text is ABSENT else str(text).splitlines() for text in (old, new))
        lines = [line for line in list(unified_diff(before, after, n=0))[2:] if line[0] != "@"]
        shown = [
            f"{line[0]} {MASK if masking.is_secret((), line) else line[1:]}" for line in lines[:_LONGEST_DIFF]
        ]
        return shown + [f"  and {len(lines) - len(shown)} more lines"] * (len(lines) > len(shown))


class _Hidden(Struct, frozen=True):
    """A value that stays on its host."""

    fingerprint: str


class EnvDocument(Document):
    def _load(self) -> Tree:
        self.observed.text(self.profile, self.file)
        self._env = self.observed.facts.profiles[self.profile].env
        self._written: dict[str, EnvValue] = {}
        return {**{name: _Hidden(value) for name, value in self._env.fingerprints.items()}, **self._env.plain}

    def put(self, path: KeyPath, value: object) -> None:
        super().put(path, value)
        plain = Secret(value) if isinstance(value, str) else None
        self._written[str(path[0])] = value if isinstance(value, Secret | HostKey) else plain

    def save(self, edits: Edits) -> None:
        edits.env[self.profile] = self._written

    def holds(self, path: KeyPath, wanted: object) -> bool:
        return not isinstance(wanted, HostKey) and self.fingerprint(self.get(path)) == self.fingerprint(
            wanted
        )

    def is_untidy(self, path: KeyPath) -> bool:
        return path[0] in self._env.stale

    def digest(self, value: object) -> str | None:
        return digest(masking.revealed(value)) if isinstance(value, str | Secret) else None

    def fingerprint(self, value: object) -> str | None:
        return value.fingerprint if isinstance(value, _Hidden) else super().fingerprint(value)

    def is_secret(self, path: KeyPath, value: object) -> bool:
        return value is not ABSENT and not isinstance(value, str)

    def _line(self, key: str, shown: str) -> str:
        return f"{key}={shown}"

    def _shown(self, value: object) -> str:
        return str(value)


def open_document(observed: Observed, profile: str, file: str) -> Document:
    from hermes_ops.resources import routines, skills  # their documents build on these

    kinds: dict[str, type[Document]] = {
        layout.ENV: EnvDocument,
        layout.SOUL: TextDocument,
        layout.SKILLS: skills.SkillFolders,
        skills.SWITCHES: skills.SkillSwitches,
        cron.JOBS: routines.Jobs,
    }
    return kinds.get(file, routines.Script if file.startswith(cron.SCRIPTS) else YamlDocument)(
        observed, profile, file
    )

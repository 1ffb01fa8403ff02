"""A host's facts, with its YAML files parsed on first use."""

from typing import Any

from hermes_ops.hermes import layout
from hermes_ops.hermes.features import Feature
from hermes_ops.model.digest import fingerprint
from hermes_ops.model.errors import Refused
from hermes_ops.model.facts import Facts
from hermes_ops.model.record import KeyPath
from hermes_ops.yamlfile.read import YamlError, parse_shared

Tree = dict[Any, Any]


class Absent:
    """No such key, which is not the same as a null value."""


ABSENT = Absent()


def dig(tree: object, path: KeyPath) -> Any:
    for key in path:
        if not isinstance(tree, dict) or key not in tree:
            return ABSENT
        tree = tree[key]
    return tree


class Observed:
    def __init__(self, facts: Facts, salt: str) -> None:
        self.facts = facts
        self.salt = salt
        self._parsed: dict[str, Tree] = {}

    def can(self, feature: Feature) -> bool:
        return self.facts.installation is not None and feature in self.facts.installation.features

    def fingerprint(self, text: str) -> str:
        return fingerprint(self.salt, text)

    def text(self, profile: str, file: str) -> str | None:
        found = self.facts.profiles[profile].files[file]
        if found.unreadable:
            raise unusable_file(profile, found.unreadable)
        return found.text

    def yaml(self, profile: str, file: str = layout.CONFIG) -> Tree:
        """Shared between callers, so not to be edited."""
        try:
            return self.parse(self.text(profile, file) or "")
        except YamlError as error:
            raise self.refusal(profile, file, error) from None

    def managed_config(self) -> Tree:
        try:
            return self.parse(self.facts.managed_config.text or "")
        except YamlError:
            return {}  # as for Hermes

    def refusal(self, profile: str, file: str, error: YamlError) -> Refused:
        return unusable_file(
            profile, f"{self.facts.profiles[profile].path}/{file}:{error.line}: {error.cause}"
        )

    def parse(self, text: str) -> Tree:
        if text not in self._parsed:
            self._parsed[text] = parse_shared(text)
        return self._parsed[text]


def unusable_file(profile: str, detail: str) -> Refused:
    fix = "Mend the file, or its owner and mode, on the host. It was left as it is."
    return Refused("files", detail, fix, "unusable_file", profile)

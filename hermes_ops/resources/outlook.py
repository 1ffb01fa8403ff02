"""A profile's settings as they will be once some edits are made."""

from typing import Any

from hermes_ops.hermes import layout
from hermes_ops.model.transaction import Edits
from hermes_ops.resources.observed import Observed, Tree


class Outlook:
    def __init__(self, observed: Observed, profile: str, edits: Edits | None = None) -> None:
        self._observed, self._profile = observed, profile
        self._files = edits.files if edits else {}
        self._env = edits.env.get(profile, {}) if edits else {}

    def text(self, file: str) -> str | None:
        place = (self._profile, file)
        return self._files[place] if place in self._files else self._observed.text(*place)

    def yaml(self, file: str = layout.CONFIG) -> Tree:
        place = (self._profile, file)
        return (
            self._observed.parse(self._files[place] or "")
            if place in self._files
            else self._observed.yaml(*place)
        )

    def setting(self, key: str) -> Any:
        """A top-level key of config.yaml, under the administrator's."""
        own, managed = self.yaml().get(key), self._observed.managed_config().get(key)
        return own | managed if isinstance(own, dict) and isinstance(managed, dict) else managed or own

    def section(self, key: str) -> Tree:
        found = self.setting(key)
        return found if isinstance(found, dict) else {}

    @property
    def model(self) -> str:
        section, plain = self.section("model"), self.setting("model")
        name = plain if isinstance(plain, str) else section.get("default") or section.get("model")
        return str(name or "").strip()

    @property
    def provider(self) -> str:
        return str(self.section("model").get("provider") or "auto").strip().lower()

    @property
    def own_variables(self) -> set[str]:
        """The names that its .env gives a value."""
        empty, held = self._observed.fingerprint(""), self._observed.facts.profiles[self._profile].env
        names = {name for name, value in held.fingerprints.items() if value != empty}
        return {name for name in names | self._env.keys() if self._env.get(name, name) is not None}

    @property
    def variables(self) -> set[str]:
        exported = {key for key, value in self.yaml().items() if isinstance(value, str) and value}
        return self.own_variables | exported | self._observed.facts.managed_env.fingerprints.keys()

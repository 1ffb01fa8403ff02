"""`config` and `description`: keys of config.yaml and profile.yaml."""

from collections.abc import Iterator, Mapping
from typing import Any

from hermes_ops.hermes import layout
from hermes_ops.inventory.declared import Profile
from hermes_ops.model.check import Check
from hermes_ops.model.record import KeyPath
from hermes_ops.resources.observed import ABSENT, Observed, dig
from hermes_ops.resources.setting import KEEP, Setting, looked_up


def settings(profile: Profile, observed: Observed) -> Iterator[Setting]:
    current = observed.yaml(profile.name)
    for path, value in _leaves(profile.config, ()):
        # An empty mapping declares no keys, so it empties nothing.
        wanted = KEEP if value == {} and isinstance(dig(current, path), dict) else looked_up(value)
        yield Setting(profile.name, "config", ".".join(map(str, path)), layout.CONFIG, path, wanted)
    if profile.description is not None:
        # Hermes may write over a description that it takes for its own.
        for key, text in (("description", profile.description), ("description_auto", False)):
            if key == "description" or observed.yaml(profile.name, layout.META).get(key) is not None:
                yield Setting(profile.name, "description", "description", layout.META, (key,), text)


def checks(profile: Profile, observed: Observed) -> Iterator[Check]:
    managed = observed.managed_config()
    for path, _ in _leaves(profile.config, ()) if managed else ():
        if dig(managed, path) is not ABSENT:
            yield overridden(profile, ".".join(map(str, path)), layout.CONFIG)


def overridden(profile: Profile, name: str, file: str) -> Check:
    detail = f"{name} is also set in {layout.MANAGED_SCOPE}/{file}, which wins."
    return Check("overrides", "warn", detail, "Drop it from one of the two.", "overridden", profile.name)


def _leaves(tree: Mapping[Any, Any], above: KeyPath) -> Iterator[tuple[KeyPath, object]]:
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value

"""The keys `create` and `bot`, and the checks that need a whole profile or host."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from hermes_ops.inventory.declared import Profile
from hermes_ops.inventory.declared_bots import BotMode, Creation
from hermes_ops.inventory.kinds import INVALID, Choice, Kind, Reader, Section, valid
from hermes_ops.inventory.mistakes import Mistakes, Place, Unusable
from hermes_ops.inventory.scalars import FLAG, LINE, NAME
from hermes_ops.inventory.values import Layers

DEFAULT_STAYS = "the default profile cannot go. Only a profile under `profiles` can be absent."


class Create(Kind):
    word = Choice(("fresh", "empty", "clone"))
    section = Section({"clone": NAME}, required={"clone": "`clone: PROFILE`"})

    def read(self, layers: Layers, reader: Reader) -> Any:
        if isinstance(reader.shape(layers[-1]).data, dict):
            fields = valid(self.section.read(layers[-1:], reader))
            return Creation(**fields) if fields else INVALID
        word = self.word.read(layers, reader)
        if word == "clone":
            raise Unusable(layers[-1].place, "name the profile to clone: `create: {clone: default}`.")
        return word and Creation(empty=word == "empty")


class BotKind(Kind):
    section = Section({"title": LINE, "hidden": FLAG})

    def read(self, layers: Layers, reader: Reader) -> Any:
        """`true` keeps an inherited title. `false` and null undo all that came before."""
        fields: dict[str, Any] | None = None
        for layer in layers:
            if isinstance(reader.shape(layer).data, dict):
                fields = {**(fields or {}), **valid(reader.read(self.section, [layer]))}
            else:
                fields = (fields or {}) if reader.read(FLAG, [layer]) else None
        return None if fields is None else BotMode(**fields)


def check(profiles: Mapping[str, Profile], place: Callable[..., Place], mistakes: Mistakes) -> None:
    for name, profile in profiles.items():
        for path, message in _faults(profile, profiles):
            mistakes.add(place(name, *path), message)


def _faults(profile: Profile, profiles: Mapping[str, Profile]) -> Iterator[tuple[tuple[str, ...], str]]:
    if _clones_itself(profile, profiles):
        yield ("create",), "the profile would be a clone of itself. Clone another, or write `create: fresh`."
    for name, routine in profile.routines.items():
        if routine.enabled and profile.gateway.state == "stopped":
            message = (
                "routines run in the gateway, which is declared stopped. "
                "Set gateway.state: running, or give the routine `enabled: false`."
            )
            yield ("routines", name), message
    if profile.bot and _declared(profile, "agent").get("bot_mode_protocol", True) is not True:
        yield ("config", "agent", "bot_mode_protocol"), "`bot` sets this. Remove it here."
    if (profile.skills.enable or profile.skills.disable) and "disabled" in _declared(profile, "skills"):
        yield ("config", "skills", "disabled"), "`skills` sets this. Move these names to skills.disable."


def _declared(profile: Profile, key: str) -> Mapping[str, Any]:
    section = profile.config.get(key)
    return section if isinstance(section, Mapping) else {}


def _clones_itself(profile: Profile, profiles: Mapping[str, Profile]) -> bool:
    source = profile.create.clone
    for _ in profiles:
        if source is None or source == profile.name or source not in profiles:
            break
        source = profiles[source].create.clone
    return source == profile.name

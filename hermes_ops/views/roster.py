"""The fleet's bots, and the groups that Desktop has mirrored. A group's messages are never read."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hermes_ops.hermes import layout
from hermes_ops.hermes.names import DEFAULT_PROFILE, slug
from hermes_ops.resources import peers
from hermes_ops.resources.bot_mode import MARKER
from hermes_ops.resources.observed import Observed, dig
from hermes_ops.resources.outlook import Outlook

_GROUP_SIZES = range(2, 7)


class Member(NamedTuple):
    handle: str
    host: str
    profile: str
    title: str
    description: str
    model: str
    peers: list[str]
    hidden: bool


class Group(NamedTuple):
    name: str
    members: list[str]
    problems: list[str]


def members(host: str, observed: Observed) -> list[Member]:
    def member(profile: str) -> Member:
        meta = observed.yaml(profile, layout.META)
        title, description = (
            text if isinstance(text, str) else ""
            for text in (dig(meta, (*MARKER, "title")), meta.get("description"))
        )
        known = {**peers.stored(observed, DEFAULT_PROFILE), **peers.stored(observed, profile)}
        handle, hidden = (
            "hermes" if profile == DEFAULT_PROFILE else profile,
            dig(meta, (*MARKER, "hidden")) is True,
        )
        model = Outlook(observed, profile).model
        return Member(f"@{handle}", host, profile, title, description, model, sorted(known), hidden)

    return [member(name) for name, found in observed.facts.profiles.items() if found.exists]


def told_apart(everyone: list[Member]) -> list[Member]:
    counts = Counter(member.handle for member in everyone)
    return [m._replace(handle=f"{m.handle}-{slug(m.host)}") if counts[m.handle] > 1 else m for m in everyone]


def groups(seen: Mapping[str, Observed], everyone: list[Member]) -> Iterator[Group]:
    """Each gateway has its own copy, so the latest revision of each room counts."""
    rooms: dict[str, dict[str, object]] = {}
    deleted: dict[str, int] = {}
    for observed in seen.values():
        mirror = dig(observed.yaml(DEFAULT_PROFILE, layout.META), ("ui_meta", "hermes-bots-groups"))
        for key, revision in _mapping(dig(mirror, ("deleted",))).items():
            deleted[key] = max(_number(revision), deleted.get(key, 0))
        for key, room in _mapping(dig(mirror, ("rooms",))).items():
            rooms[key] = max(
                _mapping(room), rooms.get(key, {}), key=lambda each: _number(each.get("revision"))
            )
    for key, room in rooms.items():
        if deleted.get(key, -1) < _number(room.get("revision")):
            listed = room.get("members")
            yield _group(
                str(room.get("name") or key),
                list(map(_mapping, listed if isinstance(listed, list) else [])),
                everyone,
            )


def _group(name: str, listed: list[dict[str, object]], everyone: list[Member]) -> Group:
    hosts, names, problems = {slug(member.host) for member in everyone}, [], []
    for entry in listed:
        profile, device = str(entry.get("name")), slug(str(entry.get("connectionLabel") or ""))
        names.append(f"@{str(entry.get('handle') or profile).lstrip('@')}")
        # Desktop's label for a device need not be the inventory's name for it.
        if not any(
            m.profile == profile and (slug(m.host) == device or device not in hosts) for m in everyone
        ):
            problems.append(f"{names[-1]} is missing")
    if len(listed) not in _GROUP_SIZES:
        problems.append(f"a group takes 2 to 6 bots, and this has {len(listed)}")
    return Group(name, names, problems)


def _mapping(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def _number(value: object) -> int:
    return value if isinstance(value, int) else 0

"""Applying only some of what a host declares. The rest is neither made nor dropped."""

from typing import Literal

from msgspec.structs import replace

from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Host, Profile
from hermes_ops.model.record import Claim

Part = Literal["profiles", "serve", "routines", "api_server"]
Skipped = frozenset[Part]
_RESOURCES: dict[Part, tuple[str, ...]] = {
    "serve": ("serve",),
    "routines": ("routine", "script"),
    "api_server": ("api_server", "peer"),
    "profiles": ("api_server", "peer"),
}


def closes(skipped: Skipped) -> bool:
    """Whether listeners, gates and peers are left alone. Any profile may be at either end of one."""
    return bool(skipped & {"api_server", "profiles"})


def without(host: Host, skipped: Skipped) -> Host:
    def narrowed(profile: Profile) -> Profile:
        return replace(
            profile,
            api_server=None if closes(skipped) else profile.api_server,
            routines={} if "routines" in skipped else profile.routines,
            serves=() if "profiles" in skipped else profile.serves,
        )

    if not skipped:
        return host
    names = [DEFAULT_PROFILE] if "profiles" in skipped else list(host.profiles)
    absent = {} if "profiles" in skipped else host.absent
    profiles = {name: narrowed(host.profiles[name]) for name in names}
    return replace(host, profiles=profiles, absent=absent, serve=None if "serve" in skipped else host.serve)


def covers(skipped: Skipped, claim: Claim) -> bool:
    is_named = "profiles" in skipped and claim.profile != DEFAULT_PROFILE
    return is_named or any(claim.resource in _RESOURCES[part] for part in skipped)

"""`gateway.multiplex`: one gateway, and one listener, for all of a host's profiles."""

from collections.abc import Callable

from msgspec.structs import replace

from hermes_ops.hermes import api
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Profile
from hermes_ops.inventory.mistakes import Mistakes, Place


def arranged(
    profiles: dict[str, Profile], place: Callable[..., Place], mistakes: Mistakes
) -> dict[str, Profile]:
    """A served profile takes the default profile's listener, and keeps only its own key."""
    root, *named = profiles.values()
    for profile in named:
        if profile.gateway.multiplex is not None:
            message = "only the default profile's gateway multiplexes. Move this up, to hermes.gateway."
            mistakes.add(place(profile.name, "gateway", "multiplex"), message)
    if not root.gateway.multiplex:
        return profiles
    served = {}
    for profile in named:
        server = profile.api_server
        if server and server.enabled and root.api_server and root.api_server.enabled:
            url = server.url or (root.api_server.url and root.api_server.url + api.prefix(profile.name))
            server = replace(root.api_server, key=server.key, url=url)
        elif server and server.enabled:
            message = "a multiplexed profile is called through the default profile's API server. Enable that."
            mistakes.add(place(profile.name, "api_server"), message)
        if profile.gateway.state and "stopped" in (profile.gateway.state, root.gateway.state):
            message = "it runs whenever the multiplexed gateway does. Declare the state on the host alone."
            mistakes.add(place(profile.name, "gateway", "state"), message)
        served[profile.name] = replace(profile, api_server=server, served=True)
    if any(profile.gateway.state == "running" for profile in named):
        root = replace(root, gateway=replace(root.gateway, state="running"))
    return {DEFAULT_PROFILE: replace(root, serves=tuple(served)), **served}

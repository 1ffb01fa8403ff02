"""`gateway.multiplex`: moving between a gateway for each profile and one for all."""

from collections.abc import Iterator

from hermes_ops.hermes import api, layout, multiplex
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Profile
from hermes_ops.model.check import Check
from hermes_ops.model.record import KeyPath
from hermes_ops.resources import api_server, listener
from hermes_ops.resources.observed import ABSENT, Observed, dig
from hermes_ops.resources.setting import Setting


def settings(profile: Profile, observed: Observed) -> Iterator[Setting]:
    def setting(file: str, path: KeyPath, value: object) -> Setting:
        return Setting(profile.name, "multiplex", "multiplex", file, path, value)

    wanted, config = profile.gateway.multiplex, observed.yaml(profile.name)
    if wanted is not None:
        for path in multiplex.SWITCHES:
            found = dig(config, path)
            # Newer Hermes turns a false into true by itself. `standalone` is what it obeys.
            ignored = not wanted and observed.can("multiplex_by_default")
            if (found is not ABSENT or (wanted and path == multiplex.SWITCH)) and not ignored:
                yield setting(layout.CONFIG, path, wanted)
        yield setting(layout.ENV, (multiplex.VARIABLE,), None)
    if profile.served:
        yield setting(layout.CONFIG, multiplex.STANDALONE, None)
        has_key = listener.effective(observed, profile.name).key is not None
        if has_key and profile.api_server is None and observed.can("profile_keys"):
            yield setting(layout.CONFIG, api_server.OWN_LISTENER, False)
    elif _needs_standalone(profile, observed) and dig(profile.config, multiplex.STANDALONE) is ABSENT:
        yield setting(layout.CONFIG, multiplex.STANDALONE, True)


def _needs_standalone(profile: Profile, observed: Observed) -> bool:
    own_gateway = profile.name != DEFAULT_PROFILE and profile.gateway.state == "running"
    return own_gateway and observed.can("multiplex_by_default")


def refusals(profile: Profile, observed: Observed) -> Iterator[Check]:
    def refusal(reason: str, detail: str, fix: str) -> Check:
        return Check("multiplex", "fail", detail, fix, reason, profile.name)

    if not profile.served or observed.can("profile_keys"):
        return
    server = profile.api_server
    if server is None and listener.effective(observed, profile.name).key:
        detail = f"This Hermes does not serve a profile that has its own {api.KEY}."
        yield refusal("own_key", detail, "Declare its api_server, enabled or not. Either removes that key.")
    elif server and server.enabled and server.key:
        detail = "This Hermes takes only the default profile's key on a multiplexed gateway."
        yield refusal("own_key", detail, "Remove this api_server.key, or update Hermes.")
    elif server and server.enabled and "shared_key" not in profile.allow:
        detail = "This Hermes has one key for a multiplexed gateway, so a caller could run every profile."
        fix = "Update Hermes, give the profile its own gateway, or declare `allow: [shared_key]` on it."
        yield refusal("shared_key", detail, fix)

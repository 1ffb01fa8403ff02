"""`api_server`: opening and closing the listener. Its variables go in .env, which Hermes reads first."""

from collections.abc import Iterator

from hermes_ops.hermes import api, layout
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.addresses import is_private
from hermes_ops.inventory.declared import ApiServer, Profile
from hermes_ops.model.address import Address
from hermes_ops.model.record import KeyPath
from hermes_ops.model.secret import Secret
from hermes_ops.model.transaction import HostKey
from hermes_ops.resources import listener, published
from hermes_ops.resources.listener import Listener
from hermes_ops.resources.observed import ABSENT, Observed, dig
from hermes_ops.resources.setting import KEEP, Setting, looked_up

RESOURCE = "api_server"
OWN_LISTENER = (*listener.PLATFORM_BLOCKS[0], "enabled")


def wanted_address(declared: ApiServer, observed: Observed) -> Address:
    if published.is_behind_engine(declared, observed.facts):
        return Address(published.EVERY_ADDRESS, declared.port)
    return Address(observed.facts.addresses.get(declared.bind, declared.bind), declared.port)


def settings(profile: Profile, observed: Observed) -> Iterator[Setting]:
    declared = profile.api_server
    if declared is None:
        return
    now = listener.effective(observed, profile.name)
    if not declared.enabled or key_holder(profile, observed) != profile.name:
        yield from _close(profile, observed, now)
    elif profile.served:
        # Its key alone would ask for a second listener, and the gateway would skip the profile for that.
        yield _setting(profile, layout.CONFIG, OWN_LISTENER, False)
        yield _key_setting(profile, observed, now, _key(declared, now))
    else:
        yield from _open(profile, declared, observed, now)


def key_holder(profile: Profile, observed: Observed) -> str:
    """The profile whose key lets a caller in to this one."""
    return DEFAULT_PROFILE if profile.served and not observed.can("profile_keys") else profile.name


def path_of(profile: Profile) -> str:
    return api.prefix(profile.name) if profile.served else ""


def planned_key(profile: Profile, observed: Observed) -> str | None:
    """The fingerprint of the key that the listener will have, or None if that is yet to be made."""
    declared = looked_up(profile.api_server and profile.api_server.key)
    if isinstance(declared, Secret):
        return observed.fingerprint(declared.reveal())
    now = listener.effective(observed, key_holder(profile, observed))
    return now.key.fingerprint if now.key and now.opens else None


def shortfall(profile: Profile, observed: Observed) -> str | None:
    """How the running gateway's listener differs from the declared one."""
    process = observed.facts.profiles[profile.name].gateway.process
    if profile.api_server is None or process is None or profile.served:
        return None
    if not profile.api_server.enabled:
        port = listener.effective(observed, profile.name).address.port
        said = process.platforms.get("api_server")
        is_open = (said and said.state == "connected") or any(
            address.port == port for address in process.listeners
        )
        return "its API server is still open" if is_open and process.listeners else None
    wanted = wanted_address(profile.api_server, observed)
    if wanted not in process.listeners:
        if ports := [str(held.port) for held in process.listeners if held.host == wanted.host]:
            return f"wanted {wanted.port}, listening on {', '.join(ports)}"
        return f"wanted {wanted}, listening on {', '.join(map(str, process.listeners)) or 'nothing'}"
    return "it rejects the key on disk" if process.api_status == 401 else None


def _open(profile: Profile, declared: ApiServer, observed: Observed, now: Listener) -> Iterator[Setting]:
    address = wanted_address(declared, observed)
    wanted: dict[str, object] = {api.ENABLED: "true", api.HOST: address.host, api.PORT: str(address.port)}
    if declared.cors_origins is not None:
        wanted[api.CORS] = ",".join(declared.cors_origins)
    in_place = (
        now.key is not None
        and now.key.fingerprint == planned_key(profile, observed)
        and now.address == address
        and declared.cors_origins in (None, now.cors_origins)
        and shortfall(profile, observed) is None
    )
    # One that works is adopted wherever its settings are, which spares a restart.
    for name, value in wanted.items():
        restorable = name != api.HOST or is_private(now.address.host)
        yield _setting(profile, layout.ENV, (name,), KEEP if in_place else value, 0, restorable)
    yield _key_setting(profile, observed, now, KEEP if in_place else _key(declared, now))
    yield from _switches(profile, observed, True)


def fresh_key(profile: Profile, observed: Observed) -> Setting:
    return _key_setting(profile, observed, listener.effective(observed, profile.name), HostKey(fresh=True))


def _key_setting(profile: Profile, observed: Observed, now: Listener, value: object) -> Setting:
    """A key that we provided goes with the declaration, or it would hold the port open."""
    place = (profile.name, layout.ENV, (api.KEY,))
    ours = not now.opens or any(c.place == place and c.whole for c in observed.facts.record.claims)
    return _setting(profile, layout.ENV, (api.KEY,), value, int(ours))


def _key(declared: ApiServer, now: Listener) -> object:
    if declared.key is not None:
        return looked_up(declared.key)
    if now.key is None or not now.opens or now.key.source == listener.PROCESS:
        return HostKey()
    return now.key.secret or KEEP


def _close(profile: Profile, observed: Observed, now: Listener) -> Iterator[Setting]:
    """A key anywhere opens the port, whatever `enabled` says, so every key goes."""
    found = observed.facts.profiles[profile.name]
    process = found.gateway.process
    # An empty value in .env is the only thing that beats one in a unit's environment.
    blanked = found.env.fingerprints.get(api.KEY) == observed.fingerprint("")
    inherited = process is not None and api.KEY in process.env.fingerprints
    yield _setting(profile, layout.ENV, (api.KEY,), "" if blanked or inherited else None, restorable=False)
    if api.ENABLED in now.values:
        yield _setting(profile, layout.ENV, (api.ENABLED,), "false", restorable=False)
    for path in ((api.KEY,), *((*block, "extra", "key") for block in listener.PLATFORM_BLOCKS)):
        yield _setting(profile, layout.CONFIG, path, None, restorable=False)
    yield from _switches(profile, observed, False)


def _switches(profile: Profile, observed: Observed, enabled: bool) -> Iterator[Setting]:
    """Newer Hermes obeys these where they are set."""
    for block in listener.PLATFORM_BLOCKS:
        if dig(observed.yaml(profile.name), (*block, "enabled")) is not ABSENT:
            yield _setting(profile, layout.CONFIG, (*block, "enabled"), enabled, restorable=enabled)


def _setting(
    profile: Profile, file: str, path: KeyPath, value: object, whole: int = 0, restorable: bool = True
) -> Setting:
    return Setting(profile.name, RESOURCE, "listener", file, path, value, whole, restorable)

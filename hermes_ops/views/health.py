"""The probes that a host's facts already answer, and where the others are to be sent."""

from collections.abc import Iterator

from hermes_ops.hermes import api, names
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.hermes.platforms import PLATFORM_TOKENS
from hermes_ops.inventory.declared import Host, Link, Profile
from hermes_ops.model.check import Check, CheckStatus
from hermes_ops.model.facts import Platform
from hermes_ops.model.probe import Endpoint, Subject
from hermes_ops.resources import api_server, gateway, listener, peers
from hermes_ops.resources.observed import Observed, dig


def process_checks(profile: Profile, observed: Observed) -> Iterator[Check]:
    """`gateway` and `platforms`."""

    def found(
        name: str, status: CheckStatus, detail: str, fix: str | None = None, reason: str | None = None
    ) -> Check:
        return Check(name, status, detail, fix, reason, profile.name)

    supervision, process, conflict = observed.facts.profiles[gateway.serving(observed, profile.name)].gateway
    state = profile.gateway.state
    if process is None:
        if state == "running":
            fix = conflict.fix if conflict else "Apply, which starts it."
            yield found("gateway", "fail", "No gateway is running.", fix, "not_running")
        else:
            yield found("gateway", "skip", "not running, and not declared to")
        return
    if conflict:
        yield found("gateway", "fail", conflict.detail, conflict.fix, conflict.reason)
    elif state == "stopped":
        yield found(
            "gateway", "fail", "It is declared stopped, and runs.", "Apply, which stops it.", "still_running"
        )
    elif process.state != "running":
        detail = f"Process {process.pid} is {process.state}."
        yield found("gateway", "warn", detail, "Probe again in a while.", process.state)
    else:
        yield found("gateway", "pass", f"pid {process.pid}, {supervision}")

    platforms = {name: platform for name, platform in process.platforms.items() if name != "api_server"}
    for name in _configured_platforms(profile, observed):
        platforms.setdefault(name, Platform("not started", None))
    down = [
        f"{name} is {p.state}" + (f" ({p.error})" if p.error else "")
        for name, p in platforms.items()
        if p.state != "connected"
    ]
    if down:
        fix = f"Check its token, and read `hermes -p {profile.name} logs gateway` on the host."
        yield found("platforms", "fail", f"{'; '.join(down)}.", fix, "platform_down")
    else:
        yield found(
            "platforms",
            "pass" if platforms else "skip",
            f"connected: {', '.join(platforms)}" if platforms else "none configured",
        )


def _configured_platforms(profile: Profile, observed: Observed) -> Iterator[str]:
    """One whose library is missing has a token, and no row in the gateway's state."""
    variables = observed.facts.profiles[profile.name].env.fingerprints
    for name, token in PLATFORM_TOKENS.items():
        switched_off = dig(observed.yaml(profile.name), ("platforms", name, "enabled")) is False
        if variables.get(token) not in (None, observed.fingerprint("")) and not switched_off:
            yield name


def has_model(profile: Profile, observed: Observed) -> bool:
    return bool(observed.yaml(profile.name).get("model") or observed.managed_config().get("model"))


def own_endpoint(profile: Profile, observed: Observed) -> Endpoint | None:
    """Where it is declared to listen or, if nothing is declared, where its settings have it listen."""
    holder = api_server.key_holder(profile, observed)
    now = listener.effective(observed, holder)
    if profile.api_server:
        address = (
            api_server.wanted_address(profile.api_server, observed) if profile.api_server.enabled else None
        )
    else:
        address = now.address if now.opens and observed.facts.profiles[profile.name].gateway.process else None
    if address is None:
        return None
    url = api.url(*address.from_inside) + api_server.path_of(profile)
    in_config = now.key and now.key.secret
    return Endpoint(profile.name, url, api.KEY, in_config, model_id(profile.name, observed), keys_from=holder)


def peer_endpoint(link: Link, observed: Observed, model: str | None) -> Endpoint | None:
    """As the caller's Hermes would read it, which need not be as declared."""
    holder = DEFAULT_PROFILE if observed.can("peers_from_root") else link.caller.profile
    url = peers.stored(observed, holder).get(link.name)
    variable = names.peer_key_variable(link.name)
    return Endpoint(link.caller.profile, url, variable, None, model, link.name, holder) if url else None


def no_such_peer(link: Link) -> Check:
    detail = "The caller has no such peer."
    return Check("peer", "fail", detail, "Apply, which adds it.", "missing", link.caller.profile, link.name)


def model_id(profile: str, observed: Observed) -> str:
    return listener.effective(observed, profile).values.get(api.MODEL_NAME) or names.model_id(profile)


def subject(profile: Profile, observed: Observed) -> Subject:
    return Subject(profile.name, own_endpoint(profile, observed), has_model(profile, observed))


def expectations(profile: Profile) -> Iterator[tuple[str, list[str], list[str]]]:
    """The skills, and the toolsets, that the API should show as on and as off."""

    def names(*path: str) -> list[str]:
        found = dig(profile.config, path)
        return [name for name in found if isinstance(name, str)] if isinstance(found, list) else []

    skills = profile.skills
    installed = (skill.listed_as for skill in skills.install if skill.listed_as)
    for kind, on, off in (
        ("skills", [*installed, *skills.enable], [*skills.disable]),
        ("toolsets", names("platform_toolsets", "api_server"), names("agent", "disabled_toolsets")),
    ):
        if on or off:
            yield kind, [name for name in on if name not in off], off


def other_callers(host: Host, links: list[Link], observed: Observed) -> Iterator[Check]:
    """Every bot is told of the default profile's peers, but some releases send with the bot's own files."""
    if observed.can("peers_from_root") or not observed.can("peer_command"):
        return
    declared = {(link.caller.profile, link.name) for link in links}
    for bot in (profile.name for profile in host.profiles.values() if profile.bot):
        for name in dict.fromkeys(link.name for link in links if (bot, link.name) not in declared):
            if name not in peers.stored(observed, bot):
                detail = f"The bot is offered {name}, but this Hermes sends with the bot's own files."
                yield Check("peer", "warn", detail, "Declare it among the bot's peers.", "missing", bot, name)

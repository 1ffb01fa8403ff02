"""Whether a profile has what a turn needs: a model, a key or a login, and its working folder."""

import posixpath
from collections.abc import Iterator

from hermes_ops.hermes import layout, providers
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Bot, Profile
from hermes_ops.model.check import Check
from hermes_ops.resources.observed import Observed, dig
from hermes_ops.resources.outlook import Outlook
from hermes_ops.resources.profiles import variables_in


def refusals(profile: Profile, observed: Observed, outlook: Outlook) -> Iterator[Check]:
    missing, found = (
        observed.facts.belongings[profile.name].missing_cwd,
        observed.facts.profiles[profile.name],
    )
    coming = [] if found.exists else [posixpath.join(found.path, name) for name in layout.PROFILE_FOLDERS]
    # Under any other backend the folder is in a container, or on another machine.
    if (
        missing
        and missing not in coming
        and (outlook.section("terminal").get("backend") or "local") == "local"
    ):
        detail = f"terminal.cwd is {missing}, and the host has no such folder."
        yield Check("cwd", "fail", detail, "Create it there, or name another.", "missing_cwd", profile.name)


def checks(host: str, profile: Profile, observed: Observed, outlook: Outlook) -> Iterator[Check]:
    if _is_meant_to_talk(profile):
        yield from obstacles(host, profile.name, observed, outlook)
    for name, server in outlook.section("mcp_servers").items():
        is_on = dig(server, ("enabled",)) is not False
        is_ours = "mcp_servers" in profile.config or profile.create.clone
        if is_on and is_ours and (unset := sorted({*variables_in(server)} - outlook.variables - {"HOME"})):
            detail = f"The MCP server {name} needs {', '.join(unset)}, which the profile's .env does not set."
            yield Check("mcp", "warn", detail, "Declare it under `env`.", "missing_variable", profile.name)


def obstacles(host: str, name: str, observed: Observed, outlook: Outlook) -> Iterator[Check]:
    """Silent about a provider that it does not know."""
    login = f"`hermes-ops login {Bot(host, name)}`"
    provider, variables = outlook.provider, outlook.variables
    if not outlook.model:
        fix = f"Declare config.model, or run {login} to choose one."
        yield Check("model", "warn", "The profile has no model yet.", fix, "missing_config", name)
        return
    # Hermes lets a named profile fall back on the default profile's logins.
    logins = {*observed.facts.belongings[name].logins, *observed.facts.belongings[DEFAULT_PROFILE].logins}
    keys = _keys(provider, outlook)
    accepted = {*keys, *providers.LOGIN_VARIABLES.get(provider, ())}
    if provider in logins or (provider == "auto" and logins) or accepted & variables:
        return
    if provider in providers.OAUTH:
        detail = f"The profile is not logged in to {provider} yet."
        yield Check("model", "warn", detail, f"Run {login}.", "missing_login", name)
    elif keys:
        detail = f"The profile has no key for {'any provider' if provider == 'auto' else provider} yet."
        yield Check("model", "warn", detail, f"Declare env.{keys[0]}, or run {login}.", "missing_key", name)


def _keys(provider: str, outlook: Outlook) -> list[str]:
    """The variables of which one must be set. Empty if config.yaml has the key, or none is needed."""
    model, listed = outlook.section("model"), outlook.setting("custom_providers")
    name = provider.removeprefix("custom:")
    entries = [entry for entry in listed if dig(entry, ("name",)) == name] if isinstance(listed, list) else []
    own = [model, outlook.section("providers").get(name), *entries]
    if named := [*variables_in(own)]:
        return named
    if any(isinstance(entry, dict) and (entry.get("api_key") or entry.get("base_url")) for entry in own[1:]):
        return []
    if model.get("api_key") or (provider == "auto" and model.get("base_url")):
        return []
    everyone = [key for keys in providers.KEYS.values() for key in keys]
    tokens = [key for keys in providers.LOGIN_VARIABLES.values() for key in keys]
    return everyone + tokens if provider == "auto" else [*providers.KEYS.get(provider, ())]


def _is_meant_to_talk(profile: Profile) -> bool:
    """Every host has a default profile, even one whose bots are all named."""
    says_so = (
        profile.bot or profile.soul or profile.routines or profile.skills.install or "model" in profile.config
    )
    return profile.name != DEFAULT_PROFILE or bool(says_so) or profile.gateway.state == "running"

"""`create` and `state`: what a new profile starts with, and how one goes."""

import copy
import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from hermes_ops.hermes import layout, providers, serve
from hermes_ops.hermes.names import DEFAULT_PROFILE, PEER_PREFIX
from hermes_ops.hermes.platforms import MESSAGING_TOKENS, PLATFORM_TOKENS
from hermes_ops.inventory.declared import Host, Profile
from hermes_ops.model.change import Change
from hermes_ops.model.check import Check
from hermes_ops.model.chores import ArchiveProfile, CopyOf, SkillsCopy
from hermes_ops.model.errors import Refused
from hermes_ops.model.facts import Env, File
from hermes_ops.model.secret import Secret
from hermes_ops.model.transaction import Edits, EnvValue
from hermes_ops.resources import masking
from hermes_ops.resources.observed import Observed, Tree, dig
from hermes_ops.resources.outlook import Outlook
from hermes_ops.resources.plan import Plan
from hermes_ops.resources.reconcile import reconcile
from hermes_ops.resources.setting import Setting

Settings = Callable[[Profile, Observed], list[Setting]]

# Where config.yaml says who a profile is to the outside: its listeners, chat accounts and peers.
_IDENTITY = (
    ("platforms",),
    ("bot_peers",),
    ("webapp",),
    ("api_server",),
    ("multiplex_profiles",),
    ("dashboard", "basic_auth"),
    ("gateway", "platforms"),
    ("gateway", "multiplex_profiles"),
    *(("gateway", "api_server", key) for key in ("enabled", "key", "host", "port")),
)
_NEVER_CLONED = ("API_SERVER_", PEER_PREFIX, serve.PREFIX, "GATEWAY_MULTIPLEX", *MESSAGING_TOKENS)
_OPTED_OUT = "Hermes installs no bundled skills in this profile while this file is here.\n"


class Seed(Struct):
    """What a new profile has before its own declarations."""

    files: dict[str, str] = field(default_factory=dict)
    env: dict[str, EnvValue] = field(default_factory=dict)
    skills: SkillsCopy | None = None
    note: str | None = None


def seeded(host: Host, observed: Observed, settings: Settings) -> tuple[Observed, dict[str, Seed]]:
    """The host as if its new profiles were just made, for the rest to be planned on. Sources come first."""
    seeds: dict[str, Seed] = {}

    def sow(profile: Profile) -> None:
        nonlocal observed
        if profile.name in seeds or observed.facts.profiles[profile.name].exists:
            return
        source = profile.create.clone
        if source is None:
            empty = Seed({layout.NO_BUNDLED_SKILLS: _OPTED_OUT}, note="without bundled skills")
            seeds[profile.name] = empty if profile.create.empty else Seed()
            return
        edits = None
        if source in host.profiles:
            sow(host.profiles[source])
            # It is cloned as this apply leaves it.
            claims = [claim for claim in observed.facts.record.claims if claim.profile == source]
            edits = reconcile(observed, settings(host.profiles[source], observed), claims).edits
        elif source not in observed.facts.profiles or not observed.facts.profiles[source].exists:
            detail = f"There is no profile {source} on this host to clone."
            raise Refused("profile", detail, "Declare it, or clone another.", "missing_source", profile.name)
        seeds[profile.name] = _clone(profile, source, seeds.get(source, Seed()), observed, edits)
        observed = _with_seed(observed, profile.name, seeds[profile.name])

    for declared in host.profiles.values():
        sow(declared)
    return observed, seeds


def create(edits: Edits, seeds: dict[str, Seed]) -> Iterator[Change]:
    for name, seed in seeds.items():
        edits.create.append(name)
        for file, text in seed.files.items():
            edits.files.setdefault((name, file), text)
        # Even an empty one, as Hermes makes it: private from the start.
        edits.env[name] = seed.env | edits.env.get(name, {})
        edits.chores.extend(filter(None, [seed.skills]))
        yield Change(name, "profile", name, "create", note=seed.note)


def leaving(host: Host, observed: Observed) -> list[Profile]:
    """The absent profiles that are still there, declared so that their gateways stop."""
    return [
        Profile(name, gateway=replace(profile.gateway, state="stopped"))
        for name, profile in host.absent.items()
        if observed.facts.profiles[name].exists
    ]


def archive(result: Plan, profile: Profile, observed: Observed) -> None:
    name, found = profile.name, observed.facts.profiles[profile.name]
    if found.gateway.process and found.gateway.supervision.kind == "external":
        detail = "Its gateway is running, under a supervisor that is external."
        fix = "Stop it there, then apply again."
        result.refusals.append(Check("profile", "fail", detail, fix, "still_running", name))
    if observed.facts.belongings[name].active:
        # Or every `hermes` command without -p would fail.
        result.edits.files[DEFAULT_PROFILE, layout.ACTIVE_PROFILE] = None
    result.edits.chores.append(ArchiveProfile(name))
    note = f"moved whole to {observed.facts.profiles[DEFAULT_PROFILE].path}/.hermes-ops/archive/"
    result.changes.append(Change(name, "profile", name, "delete", note=note))


def _clone(profile: Profile, source: str, inherited: Seed, observed: Observed, edits: Edits | None) -> Seed:
    from hermes_ops.yamlfile.edit import rewrite

    outlook = Outlook(observed, source, edits)
    seed = Seed(skills=SkillsCopy(profile.name, source, [skill.name for skill in profile.skills.install]))
    if config := outlook.text(layout.CONFIG):
        # A key that was only commented out is still a key.
        lines = config.splitlines(keepends=True)
        kept = [line for line in lines if not (line.lstrip().startswith("#") and masking.is_secret((), line))]
        seed.files[layout.CONFIG] = rewrite("".join(kept), _anonymous(outlook.yaml(), outlook.provider))
    if profile.soul is None and (soul := outlook.text(layout.SOUL)):
        seed.files[layout.SOUL] = soul
    if observed.facts.belongings[source].bare or layout.NO_BUNDLED_SKILLS in inherited.files:
        seed.files[layout.NO_BUNDLED_SKILLS] = _OPTED_OUT
    named = {name for key in providers.CONFIG_SECTIONS for name in variables_in(outlook.setting(key))}
    logins = {name for names in providers.LOGIN_VARIABLES.values() for name in names}
    pending = inherited.env | (edits.env.get(source, {}) if edits else {})
    for name in sorted(outlook.own_variables - logins):
        is_for_a_model = name in named or providers.is_provider_variable(name, outlook.provider)
        if is_for_a_model and not name.startswith(_NEVER_CLONED):
            seed.env[name] = pending.get(name) or CopyOf(source, name)
    seed.note = f"a clone of {source}, with " + (", ".join(seed.env) or "no provider key")
    return seed


def variables_in(config: object) -> Iterator[str]:
    """The .env names that a part of config.yaml refers to."""
    if isinstance(config, str):
        yield from re.findall(r"\$\{(?:env:)?([A-Za-z_]\w*)\}", config)
    elif isinstance(config, dict):
        yield from (str(config[key]) for key in ("key_env", "api_key_env") if config.get(key))
        yield from variables_in(list(config.values()))
    elif isinstance(config, list):
        for item in config:
            yield from variables_in(item)


def _anonymous(config: Tree, provider: str) -> Tree:
    tree = copy.deepcopy(config)
    for *above, key in _IDENTITY:
        if isinstance(parent := dig(tree, tuple(above)), dict):
            parent.pop(key, None)
    for key, value in list(tree.items()):
        # Hermes exports a top-level scalar as a variable.
        name = str(key)
        is_secret = name.startswith(_NEVER_CLONED) or (name.isupper() and masking.is_secret((name,), value))
        if is_secret and not providers.is_provider_variable(name, provider):
            del tree[key]
    for parent in (tree, tree.get("gateway")):
        for platform in PLATFORM_TOKENS:
            section: Any = dig(parent, (platform,))
            for key in list(section) if isinstance(section, dict) else ():
                if key == "enabled" or masking.is_secret((key,), section[key]):
                    del section[key]
    return tree


def _with_seed(observed: Observed, name: str, seed: Seed) -> Observed:
    profiles = observed.facts.profiles

    def fingerprint(value: EnvValue) -> str:
        if isinstance(value, CopyOf):
            return profiles[value.profile].env.fingerprints[value.name]
        return observed.fingerprint(value.reveal()) if isinstance(value, Secret) else ""

    files = {file: File(seed.files.get(file)) for file in profiles[name].files}
    env = Env({variable: fingerprint(value) for variable, value in seed.env.items()}, {})
    made = profiles[name]._replace(files=files, env=env)
    return Observed(observed.facts._replace(profiles=profiles | {name: made}), observed.salt)

"""Declarations that are each fine alone, but cannot both hold."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hermes_ops.hermes import api, multiplex
from hermes_ops.hermes.names import DEFAULT_PROFILE, peer_key_variable
from hermes_ops.hermes.platforms import MESSAGING_TOKENS
from hermes_ops.inventory import serve
from hermes_ops.inventory.declared import Bot, Host, Link, Profile
from hermes_ops.inventory.hosts import HostDraft
from hermes_ops.inventory.mistakes import Mistakes
from hermes_ops.model.address import is_wildcard
from hermes_ops.model.secret import Secret


def same_machine(one: Host, other: Host) -> bool:
    """Two `local` hosts are apart only if each names a different `machine`."""
    apart = one.target.kind == "local" and one.machine and other.machine and one.machine != other.machine
    return way_in(one) == way_in(other) and not apart


def way_in(host: Host) -> tuple[object, ...] | None:
    target = host.target
    if host.container:  # It has files and a loopback of its own.
        return target.host.lower(), target.port or 22, host.container
    return None if target.kind == "local" else (target.host.lower(), target.port or 22)


def check(drafts: Mapping[str, HostDraft], links: Iterable[Link], mistakes: Mistakes) -> None:
    certain = [draft for draft in drafts.values() if not draft.doubtful and draft.host.target.kind != "http"]
    _homes(certain, mistakes)
    _ports(certain, mistakes)
    _tokens(drafts.values(), mistakes)
    for draft, profile in _profiles(drafts.values()):
        for path, owner in _owned_by_listeners(profile):
            _owned(draft, profile.name, path, owner, mistakes)
    for draft in drafts.values():
        for path, owner in serve.owned(draft):
            _owned(draft, DEFAULT_PROFILE, path, owner, mistakes)
    for link in links:
        draft = drafts[link.caller.host]
        for name in {link.caller.profile, DEFAULT_PROFILE}:
            _owned(draft, name, ("env", peer_key_variable(link.name)), "peers", mistakes)
            _owned(draft, name, ("config", "bot_peers", link.name), "peers", mistakes)
            if not isinstance(draft.host.profiles[name].config.get("bot_peers", {}), dict):
                _owned(draft, name, ("config", "bot_peers"), "peers", mistakes)


def _profiles(drafts: Iterable[HostDraft]) -> Iterator[tuple[HostDraft, Profile]]:
    return ((draft, profile) for draft in drafts for profile in draft.host.profiles.values())


def _homes(drafts: Iterable[HostDraft], mistakes: Mistakes) -> None:
    taken: dict[object, list[Host]] = {}
    for draft in drafts:
        host, target = draft.host, draft.host.target
        account = target.become or (None if target.kind == "local" else target.user)
        home = posixpath.normpath(host.home)
        rivals = taken.setdefault((way_in(host), account if home.startswith("~") else None, home), [])
        if rival := next((rival for rival in rivals if same_machine(rival, host)), None):
            message = f"is the same machine, account and home as {rival.name}. Give it its own hermes.home."
            mistakes.add(draft.member.place, message)
        else:
            rivals.append(host)


def _ports(drafts: list[HostDraft], mistakes: Mistakes) -> None:
    taken: dict[object, list[tuple[Host, str, str | None]]] = {}
    for draft, profile, key, port, bind in _listeners(drafts):
        host, bot = draft.host, Bot(draft.host.name, profile)
        rivals = taken.setdefault((way_in(host), port), [])
        for rival, name, other in rivals:
            everywhere = any(each is None or is_wildcard(each) for each in (bind, other))
            if (everywhere or bind == other) and same_machine(rival, host):
                whose = f"profile {name}" if rival is host else str(Bot(rival.name, name))
                whose = whose if other else f"serve on {rival.name}"
                message = f"{whose} has port {port} on the same machine and address. Choose another port."
                mistakes.add(draft.place(profile, key, "port"), message, bot=str(bot))
                break
        else:
            rivals.append((host, profile, bind))


def _listeners(drafts: list[HostDraft]) -> Iterator[tuple[HostDraft, str, str, int, str | None]]:
    """With the profile, key, port and bind of each. A serve is known by its port alone, so it has no bind."""
    for draft, profile in _profiles(drafts):
        if profile.api_server and profile.api_server.enabled and not profile.served:
            yield draft, profile.name, "api_server", profile.api_server.port, profile.api_server.bind
    for draft in drafts:
        if draft.host.serve and draft.host.serve.enabled:
            yield draft, DEFAULT_PROFILE, "serve", draft.host.serve.port, None


def _tokens(drafts: Iterable[HostDraft], mistakes: Mistakes) -> None:
    holders: dict[Secret, Bot] = {}
    for draft, profile in _profiles(drafts):
        for name in MESSAGING_TOKENS:
            token = profile.env.get(name)
            if isinstance(token, Secret) and token.reveal():
                bot = Bot(draft.host.name, profile.name)
                if (holder := holders.setdefault(token, bot)) != bot:
                    message = f"{holder} has the same token, and only one bot can use it. Give each its own."
                    mistakes.add(draft.place(profile.name, "env", name), message, bot=str(bot))


def _owned_by_listeners(profile: Profile) -> Iterator[tuple[tuple[str, ...], str]]:
    """Every place from which Hermes reads a setting that `api_server` or `gateway.multiplex` makes."""
    if profile.gateway.multiplex is not None:
        yield from ((("config", *path), "gateway.multiplex") for path in multiplex.SWITCHES)
        yield ("env", multiplex.VARIABLE), "gateway.multiplex"
    if not profile.api_server:
        return
    settings = [
        ("enabled", api.ENABLED, ("enabled",)),
        ("bind", api.HOST, ("extra", "host")),
        ("port", api.PORT, ("extra", "port")),
        ("key", api.KEY, ("extra", "key")),
    ]
    if profile.api_server.cors_origins is not None:
        settings.append(("cors_origins", api.CORS, ("extra", "cors_origins")))
    for key, variable, path in settings:
        yield ("env", variable), f"api_server.{key}"
        yield ("config", variable), f"api_server.{key}"
        yield ("config", "platforms", "api_server", *path), f"api_server.{key}"
        yield ("config", "gateway", "platforms", "api_server", *path), f"api_server.{key}"


def _owned(draft: HostDraft, profile: str, path: tuple[str, ...], owner: str, mistakes: Mistakes) -> None:
    declared: Any = getattr(draft.host.profiles[profile], path[0])
    for key in path[1:]:
        if not isinstance(declared, dict) or key not in declared:
            return
        declared = declared[key]
    place = draft.place(profile, *path)
    mistakes.add(place, f"`{owner}` sets this. Remove it here.")

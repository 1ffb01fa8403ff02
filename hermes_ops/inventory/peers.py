"""Each profile's `peers`, turned into the links of the whole fleet."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from hermes_ops.hermes.names import DEFAULT_PROFILE, is_name, peer_key_variable, slug
from hermes_ops.inventory.addresses import is_loopback
from hermes_ops.inventory.clashes import same_machine
from hermes_ops.inventory.declared import Bot, Link
from hermes_ops.inventory.hosts import HostDraft
from hermes_ops.inventory.kinds import valid
from hermes_ops.inventory.mistakes import Mistakes, Near, Place, Unusable
from hermes_ops.inventory.scope import OURS
from hermes_ops.inventory.values import key_path
from hermes_ops.model.address import is_wildcard

MAX_LINKS = 250_000  # a mesh of 500 hosts


class _Wanted(Struct):
    place: Place
    name: str | None
    note: str | None


class PeerGraph:
    def __init__(
        self, drafts: Mapping[str, HostDraft], groups: Mapping[str, tuple[str, ...]], mistakes: Mistakes
    ) -> None:
        self._drafts = drafts
        self._groups = groups
        self._targets = {**drafts, **groups}.keys()
        self._mistakes = mistakes
        self._wanted: dict[tuple[Bot, Bot], _Wanted] = {}

    def links(self) -> tuple[Link, ...]:
        for caller, entry in self._entries():
            try:
                self._declare(caller, entry)
            except Unusable as unusable:
                self._mistakes.add(unusable.place, unusable.message, unusable.near)
            if len(self._wanted) > MAX_LINKS:
                self._mistakes.add(entry["place"], f"more than {MAX_LINKS:,} links. Use a hub, not a mesh.")
                return ()
        links = []
        by_variable: dict[tuple[str, str], Link] = {}
        for (caller, destination), wanted in self._wanted.items():
            link = Link(caller, destination, wanted.name or slug(str(destination)), wanted.note)
            # Compared across the host, because a named profile's peer is written to the root as well.
            rival = by_variable.setdefault((caller.host, peer_key_variable(link.name)), link)
            for fault in filter(None, (self._unreachable(link), self._misnamed(link, rival))):
                self._mistakes.add(wanted.place, fault, bot=str(caller))
            links.append(link)
        return tuple(links)

    def _entries(self) -> Iterator[tuple[Bot, dict[str, Any]]]:
        for host, draft in self._drafts.items():
            for profile, entries in draft.peers.items():
                yield from ((Bot(host, profile), entry) for entry in map(valid, entries) if "to" in entry)

    def _declare(self, caller: Bot, entry: dict[str, Any]) -> None:
        for destination in self._destinations(caller, entry):
            self._want(caller, destination, _Wanted(entry["place"], entry.get("name"), entry.get("note")))
            if entry.get("both_ways"):
                self._want(destination, caller, _Wanted(entry["place"], None, None))

    def _destinations(self, caller: Bot, entry: dict[str, Any]) -> list[Bot]:
        place = entry["place"]
        host, slash, profile = entry["to"].partition("/")
        if host in self._drafts:
            destination = Bot(host, profile if slash else DEFAULT_PROFILE)
            profiles = self._drafts[host].host.profiles
            if destination.profile not in profiles:
                message = f'{host} declares no profile "{key_path("", profile)}".'
                raise Unusable(place, message, Near(profile, profiles))
            if destination == caller and self._is_own_list(caller):
                raise Unusable(place, "a bot cannot be its own peer. Remove it.")
            return [] if destination == caller else [destination]
        if host not in self._groups:
            message = f'no host or group is named "{key_path("", host)}".'
            raise Unusable(place, message, Near(host, self._targets))
        if slash:
            raise Unusable(place, f"{host} is a group, and only a host has profiles. List each host/profile.")
        if "name" in entry:
            raise Unusable(
                place, f"{host} is a group, so one `name` cannot fit. Remove it, or list each host."
            )
        return [Bot(member) for member in self._groups[host] if member != caller.host]

    def _is_own_list(self, bot: Bot) -> bool:
        """A hub inherits the `peers: [hub]` that is meant for its spokes, and that is no mistake."""
        draft = self._drafts[bot.host]
        peers = draft.written[bot.profile]["peers"][-1]
        for variables in draft.member.own:
            value = variables.get(OURS)
            for key in ("peers",) if bot.profile == DEFAULT_PROFILE else ("profiles", bot.profile, "peers"):
                value = value.data.get(key) if value and isinstance(value.data, dict) else None
            if value is peers:
                return True
        return False

    def _want(self, caller: Bot, destination: Bot, again: _Wanted) -> None:
        wanted = self._wanted.setdefault((caller, destination), again)
        if wanted.name and again.name and wanted.name != again.name:
            raise Unusable(again.place, f'{destination} is already named "{wanted.name}". Keep one name.')
        if again.name and not wanted.name:
            wanted.name, wanted.place = again.name, again.place
        wanted.note = wanted.note or again.note

    def _unreachable(self, link: Link) -> str | None:
        draft, to = self._drafts[link.destination.host], link.destination
        server = draft.host.profiles[to.profile].api_server
        caller = self._drafts[link.caller.host]
        if draft.doubtful:
            return None
        if not server or not server.enabled:
            return f"{to} has no API server to call. Give it `api_server: {{enabled: true}}`."
        if caller.host.target.kind == "http":
            return f"{link.caller} is an http host, where no peer can be written. Remove `both_ways`."
        if draft.host.target.kind == "http" and server.key is None:
            return f"{to} is an http host, so its key cannot be read there. Give it api_server.key."
        if server.url:
            return None
        address = draft.host.address if is_wildcard(server.bind) else server.bind
        if address is None:
            return f"{to} binds every address, so none is known to call. Give {to.host} an `address`."
        if is_loopback(address) and not caller.doubtful and not same_machine(caller.host, draft.host):
            return (
                f"{to} has only a loopback address, which another machine cannot reach."
                f" Give {to.host} a private `address` and bind to it, or set api_server.url."
            )
        return None

    def _misnamed(self, link: Link, rival: Link) -> str | None:
        fix = "Give the peer another `name`."
        if not is_name(link.name):
            return f"no peer name can be made from {link.destination}. Give the peer a `name`."
        if link.name == "hermes" or link.name in self._drafts[link.caller.host].host.profiles:
            return f'the name "{link.name}" would hide the caller\'s own bot of that name. {fix}'
        if (rival.name, rival.destination) != (link.name, link.destination):
            return (
                f'"{link.name}" ({link.destination}) and "{rival.name}" ({rival.destination})'
                f" would share {peer_key_variable(link.name)} on one host. {fix}"
            )
        return None

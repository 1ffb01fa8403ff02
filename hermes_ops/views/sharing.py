"""What only shows across a fleet: secrets in two places, and who can really reach whom."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from hermes_ops.hermes.names import PEER_PREFIX, peer_key_variable
from hermes_ops.hermes.platforms import MESSAGING_TOKENS
from hermes_ops.inventory.declared import Bot, Link
from hermes_ops.model.check import Severity
from hermes_ops.onhost.custody import Custody
from hermes_ops.resources import listener, peers
from hermes_ops.resources.observed import Observed
from hermes_ops.views import audit
from hermes_ops.views.audit import Finding

_SHARED: dict[str, tuple[Severity, str]] = {
    "shared_key": ("high", "Run `hermes-ops rotate`, which gives each its own."),
    "shared_token": ("high", "Only one bot can use it. Give each its own."),
    "shared_login": ("high", "Copies sign each other out. Run `hermes-ops login` for each."),
    "shared_folder": ("low", "Give each its own terminal.cwd, or a worktree."),
}
_MOST_NAMED = 5


class Sharing:
    def __init__(self, links: tuple[Link, ...]) -> None:
        self._declared = {(link.caller.host, link.name) for link in links}
        self._routes = {(link.caller.host, link.destination.host) for link in links}
        self._seen: dict[Bot, Observed] = {}
        self._things: dict[Bot, list[tuple[str, str, str]]] = {}  # finding, what it is, and its fingerprint
        self._holders: dict[tuple[str, str], list[Bot]] = defaultdict(list)

    def add(self, bot: Bot, observed: Observed, custody: Custody) -> None:
        variables = observed.facts.profiles[bot.profile].env.fingerprints
        things = [
            ("shared_token", name, variables[name])
            for name in MESSAGING_TOKENS
            if variables.get(name) not in (None, observed.fingerprint(""))
        ]
        things += [("shared_login", "A login in auth.json", login) for login in custody.logins]
        if key := listener.effective(observed, bot.profile).key:
            things.append(("shared_key", "Its API key", key.fingerprint))
        if folder := audit.working_folder(bot.profile, observed):
            things.append(("shared_folder", f"The working folder {folder}", f"{bot.host}:{folder}"))
        self._seen[bot], self._things[bot] = observed, things
        for name, _, mark in things:
            self._holders[name, mark].append(bot)

    def findings(self, bot: Bot) -> Iterator[Finding]:
        for name, what, mark in self._things.get(bot, ()):
            holders = self._holders[name, mark]
            if others := [str(other) for other in holders[: _MOST_NAMED + 1] if other != bot]:
                more = f" and {extra} more" if (extra := len(holders) - 1 - len(others)) > 0 else ""
                yield (
                    name,
                    _SHARED[name][0],
                    f"{what} is also that of {', '.join(others)}{more}.",
                    _SHARED[name][1],
                )
        if bot in self._seen:
            yield from self._peers(bot, self._seen[bot])

    def reach(self) -> Mapping[str, dict[str, list[str]]]:
        """By host, whose keys its bots hold, and where they get by asking those bots in turn."""
        direct: dict[str, set[str]] = defaultdict(set)
        for bot in self._seen:
            direct[bot.host] |= {far.host for _, far in self._keys_held(bot)}
        found = {}
        for host, first in direct.items():
            reached, edge = set(first), set(first)
            while edge := {far for near in edge for far in direct[near]} - reached:
                reached |= edge
            found[host] = {"direct": sorted(first), "indirect": sorted(reached - first - {host})}
        return found

    def _keys_held(self, bot: Bot) -> Iterator[tuple[str, Bot]]:
        for name, mark in self._seen[bot].facts.profiles[bot.profile].env.fingerprints.items():
            yield from (
                (name, far) for far in self._holders.get(("shared_key", mark), ()) if far.host != bot.host
            )

    def _peers(self, bot: Bot, observed: Observed) -> Iterator[Finding]:
        stored = peers.stored(observed, bot.profile)
        used = set(map(peer_key_variable, stored))
        for name in observed.facts.profiles[bot.profile].env.fingerprints:
            if name.startswith(PEER_PREFIX) and name.endswith("_KEY") and name not in used:
                detail = f"{name} is in .env, and no peer uses it."
                yield (
                    "orphaned_key",
                    "medium",
                    detail,
                    f"Declare `env: {{{name}: null}}`, and rotate that key.",
                )
        for name in stored:
            if (bot.host, name) not in self._declared:
                detail = f"The peer {name} is not in the inventory."
                yield "undeclared_peer", "medium", detail, "Declare it, or remove its entry and its key."
        for name, far in self._keys_held(bot):
            if (bot.host, far.host) not in self._routes:
                detail = f"{name} is the key of {far}, so every bot here can run commands there."
                yield "undeclared_reach", "medium", detail, f"Declare that peer, or rotate {far.host}'s key."

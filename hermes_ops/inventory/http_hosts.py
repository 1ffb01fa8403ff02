"""`ansible_connection: http`: a host with no shell, which takes only the keys that say how to call it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hermes_ops.inventory.kinds import Gathered
from hermes_ops.inventory.mistakes import Mistakes
from hermes_ops.inventory.scope import OURS, Member
from hermes_ops.inventory.values import Value

if TYPE_CHECKING:
    from hermes_ops.inventory.hosts import HostDraft

_WHOLE = ("sleeps", "fleet", "address", "install", "rollout", "allow", "profiles", "profile_defaults")
_BY_URL = ("serve", "api_server")
_LISTENER = {"port", "bind", "allow_from", "cors_origins", "unit"}
NEEDS_SHELL = "needs a shell on the host, and `ansible_connection: http` has none. Remove it, or use SSH."


def narrowed(written: Gathered, member: Member, mistakes: Mistakes) -> Gathered:
    """Any other key is a mistake on the host itself. Those of its groups are for their other hosts."""
    own = {value for variables in member.own if OURS in variables for value in _within(variables[OURS])}

    def refuse(value: Value) -> None:
        if value in own and value.data is not None:
            mistakes.add(value.place, NEEDS_SHELL)

    kept = {key: layers for key, layers in written.items() if key in _WHOLE}
    for key, layers in written.items():
        mappings = [layer.data for layer in layers if isinstance(layer.data, dict)]
        if key in _BY_URL and (own.intersection(layers) or any("url" in mapping for mapping in mappings)):
            for mapping in mappings:
                for name in mapping.keys() & _LISTENER:
                    refuse(mapping[name])
            place = layers[-1].place
            kept[key] = [Value(place, {"enabled": Value(place, True, "true")}), *layers]
        elif key not in (*_WHOLE, *_BY_URL):
            refuse(layers[-1])
    return kept


def check(draft: "HostDraft", mistakes: Mistakes) -> None:
    host = draft.host
    declared = {(name, "api_server"): profile.api_server for name, profile in host.profiles.items()}
    called = {
        key: it for key, it in {**declared, ("default", "serve"): host.serve}.items() if it and it.enabled
    }
    if draft.doubtful:
        return
    for (profile, key), it in called.items():
        if not it.url:
            mistakes.add(draft.place(profile, key), "needs a `url`: an http host is known by nothing else.")
    if not called:
        mistakes.add(
            draft.member.place, "is an http host. Give it hermes.serve.url or hermes.api_server.url."
        )


def _within(value: Value) -> Iterator[Value]:
    yield value
    for member in value.data.values() if isinstance(value.data, dict) else ():
        yield from _within(member)

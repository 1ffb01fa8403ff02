"""`inventory`: what the files come to for each host, and where each value was written. It visits no host."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory import schema
from hermes_ops.inventory.load import Loaded
from hermes_ops.inventory.mistakes import Unusable
from hermes_ops.inventory.rendering import Deferred, render_or_defer
from hermes_ops.inventory.scope import OURS, Scope
from hermes_ops.inventory.values import Layers, Value
from hermes_ops.model.secret import MASK
from hermes_ops.resources import masking

_SECRET = (("api_server", "key"), ("serve", "password"), ("serve", "token"))


class Leaf(NamedTuple):
    path: tuple[str, ...]
    value: Any
    source: str


def leaves(loaded: Loaded, name: str) -> Iterator[Leaf]:
    draft = loaded.drafts[name]
    scope = Scope(draft.member, DEFAULT_PROFILE, loaded.outside)
    for variable, (field, _) in schema.CONNECTION.items():
        if field and variable in scope:
            yield from _walk(scope.layers(variable), scope, (), (variable,))
    for profile, written in draft.written.items():
        scope = Scope(draft.member, profile, loaded.outside)
        above = (OURS,) if profile == DEFAULT_PROFILE else (OURS, "profiles", profile)
        own = {key: layers for key, layers in written.items() if key not in ("profiles", "profile_defaults")}
        if not own and profile != DEFAULT_PROFILE:
            yield Leaf(above, {}, _source(draft.written[DEFAULT_PROFILE]["profiles"][-1]))
        for key, layers in own.items():
            yield from _walk(layers, scope, above, (key,))


def merged(found: list[Leaf]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for leaf in found:
        parent = tree
        for key in leaf.path[:-1]:
            parent = parent.setdefault(key, {})
        parent[leaf.path[-1]] = leaf.value
    return tree


def _walk(layers: Layers, scope: Scope, above: tuple[str, ...], path: tuple[str, ...]) -> Iterator[Leaf]:
    members: dict[str, list[Value]] = {}
    for layer in layers:
        shown = _shown(layer, scope)
        if not (shown and isinstance(shown.data, dict)):
            members = (
                {}
                if shown is None
                or shown.data is not None
                or len(path) > 1
                or path[0] not in ("config", "env")
                else members
            )
            continue
        for key, member in shown.data.items():
            members.setdefault(key, []).append(member)
    for key, deeper in members.items():
        yield from _walk(deeper, scope, above, (*path, key))
    if not members:
        yield Leaf((*above, *path), _masked(path, _data(layers[-1], scope)), _source(layers[-1]))


def _shown(value: Value, scope: Scope) -> Value | None:
    """None for a secret, or for a template that a later layer has made moot."""
    try:
        shown = render_or_defer(value, scope)
    except Unusable:
        return None
    return None if isinstance(shown, Deferred) else shown


def _data(value: Value, scope: Scope) -> Any:
    shown = _shown(value, scope)
    if shown is None:
        return MASK
    if isinstance(shown.data, dict):
        return {key: _data(member, scope) for key, member in shown.data.items()}
    if isinstance(shown.data, list):
        return [_data(item, scope) for item in shown.data]
    return shown.text if isinstance(shown.data, float) and shown.text != str(shown.data) else shown.data


def _masked(path: tuple[str, ...], data: Any) -> Any:
    in_env = path[0] == "env" and len(path) == 2
    in_config = path[0] == "config" and masking.is_secret(path[1:], data)
    in_text = path[0] in ("soul", "routines", "install") and masking.is_credential((), data)
    return MASK if data is not None and (in_env or in_config or in_text or path in _SECRET) else data


def _source(value: Value) -> str:
    return f"{value.place.file}:{value.place.line}"

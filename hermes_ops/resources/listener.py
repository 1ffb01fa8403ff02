"""What a profile's API server will really do, from all the places that Hermes reads."""

from typing import NamedTuple

from msgspec import Struct

from hermes_ops.hermes import api
from hermes_ops.model.address import Address
from hermes_ops.model.facts import Env
from hermes_ops.model.record import KeyPath
from hermes_ops.model.secret import Secret
from hermes_ops.resources.observed import Observed, Tree, dig

PLATFORM_BLOCKS: tuple[KeyPath, ...] = (("platforms", "api_server"), ("gateway", "platforms", "api_server"))
_EXTRA_KEYS = {
    api.KEY: "key",
    api.HOST: "host",
    api.PORT: "port",
    api.CORS: "cors_origins",
    api.MODEL_NAME: "model_name",
}

MANAGED, DOTENV, PROCESS, CONFIG = "/etc/hermes", ".env", "the gateway's environment", "config.yaml"

_Layers = list[tuple[str, Env | Tree]]


class Key(NamedTuple):
    fingerprint: str
    fault: str | None
    source: str
    secret: Secret | None = None  # known only for one in config.yaml


class Listener(Struct, frozen=True):
    address: Address
    key: Key | None  # Hermes listens if and only if it has a good one
    values: dict[str, str]
    sources: dict[str, str]

    @property
    def opens(self) -> bool:
        return self.key is not None and self.key.fault is None

    @property
    def cors_origins(self) -> tuple[str, ...]:
        return tuple(filter(None, (origin.strip() for origin in self.values.get(api.CORS, "").split(","))))


def effective(observed: Observed, profile: str) -> Listener:
    found = observed.facts.profiles[profile]
    config = observed.yaml(profile)
    process = found.gateway.process
    # A variable comes from the first of these that sets it, even to nothing.
    variables: _Layers = [
        (MANAGED, observed.facts.managed_env),
        (DOTENV, found.env),
        (PROCESS, process.env if process else Env({}, {})),
        (MANAGED, observed.managed_config()),
        (CONFIG, config),
    ]
    # Where that leaves it empty, the platform's own block has its say.
    trees = ((MANAGED, observed.managed_config()), (CONFIG, config))
    blocks: _Layers = [(source, _extra(tree, block)) for source, tree in trees for block in PLATFORM_BLOCKS]
    values: dict[str, str] = {}
    sources: dict[str, str] = {}
    key = None
    for name in (api.KEY, *api.PLAIN_VARIABLES):
        for layers in (variables, blocks):
            source, layer = next(((s, layer) for s, layer in layers if _sets(layer, name)), (None, None))
            if source is None or layer is None or name in sources:
                continue
            if name == api.KEY and (key := _key(observed, source, layer)):
                sources[name] = source
            elif name != api.KEY and (text := _text(layer, name)):
                sources[name], values[name] = source, text
    port = values.get(api.PORT, "").strip()
    address = Address(
        values.get(api.HOST, api.DEFAULT_BIND), int(port) if port.isdecimal() else api.DEFAULT_PORT
    )
    return Listener(address, key, values, sources)


def _extra(config: Tree, block: KeyPath) -> Tree:
    extra = dig(config, (*block, "extra"))
    return (
        {name: extra[key] for name, key in _EXTRA_KEYS.items() if key in extra}
        if isinstance(extra, dict)
        else {}
    )


def _sets(layer: Env | Tree, name: str) -> bool:
    return name in layer.fingerprints if isinstance(layer, Env) else layer.get(name) is not None


def _text(layer: Env | Tree, name: str) -> str:
    value = layer.plain.get(name, "") if isinstance(layer, Env) else layer[name]
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _key(observed: Observed, source: str, layer: Env | Tree) -> Key | None:
    if isinstance(layer, Env):
        key = Key(layer.fingerprints[api.KEY], layer.key_fault, source)
    else:
        text = _text(layer, api.KEY)
        key = Key(observed.fingerprint(text), api.key_fault(text), source, Secret(text))
    return None if key.fingerprint == observed.fingerprint("") else key

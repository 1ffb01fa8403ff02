"""An API server, as one profile on the probing host would call it."""

from __future__ import annotations

from typing import NamedTuple

from hermes_ops.model.secret import Secret


class Endpoint(NamedTuple):
    profile: str  # whose settings hold the key
    url: str
    key_variable: str
    config_key: Secret | None = None  # for a key that lives in config.yaml
    model: str | None = None  # what `/v1/models` must say
    peer: str | None = None

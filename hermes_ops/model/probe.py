"""Calls to an API server."""

from __future__ import annotations

from typing import NamedTuple

from hermes_ops.model.check import Check
from hermes_ops.model.secret import Secret


class Delivery(NamedTuple):
    """What came of one message."""

    check: Check
    session: str | None = None
    reply: str | None = None


class Endpoint(NamedTuple):
    """An API server, as one profile on the probing host would call it."""

    profile: str
    url: str
    key_variable: str
    config_key: Secret | None = None  # for a key that lives in config.yaml
    model: str | None = None  # what `/v1/models` must say
    peer: str | None = None
    keys_from: str | None = None  # another profile, whose settings hold the key


class Subject(NamedTuple):
    """A profile, to be probed on its own host."""

    profile: str
    endpoint: Endpoint | None  # None: its API server is closed
    has_model: bool

"""Serve's login, in .env: the name, a hash of the password, and the secret that signs its sessions."""

import base64
import hashlib
import os
import threading
from collections.abc import Iterator
from functools import cache

from hermes_ops.hermes import layout, serve
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Serve
from hermes_ops.model.facts import ServeFacts
from hermes_ops.model.secret import Secret
from hermes_ops.resources.observed import ABSENT, Observed, dig
from hermes_ops.resources.setting import KEEP, Setting, looked_up

RESOURCE = "serve"
_NAME = "login"
# Hosts that were given a password together share its salt, so one of them hashes for all.
_hashing = threading.Lock()


def settings(declared: Serve, found: ServeFacts, observed: Observed) -> Iterator[Setting]:
    if not declared.username:
        return
    yield _setting(serve.USERNAME, declared.username)
    yield _setting(serve.PASSWORD_HASH, _password_hash(declared, found, observed))
    # A password in clear beats the hash, and only an empty one in .env beats that of a unit's environment.
    blanked = _in_env(observed).get(serve.PASSWORD) == observed.fingerprint("")
    yield _setting(serve.PASSWORD, "" if blanked or serve.PASSWORD in found.inherited else None)
    has_secret = is_set(observed, found, serve.SECRET, "basic_auth", "secret")
    yield _setting(serve.SECRET, KEEP if has_secret else Secret(os.urandom(32).hex()))


def kept(observed: Observed) -> Iterator[Setting]:
    """What an earlier apply wrote stays when something else takes over."""
    claims = observed.facts.record.claims
    return (_setting(str(claim.path[0]), KEEP) for claim in claims if claim.resource == RESOURCE)


def is_set(observed: Observed, found: ServeFacts, variable: str, *dashboard_key: str) -> bool:
    in_env = {**_in_env(observed), **observed.facts.managed_env.fingerprints}.get(variable)
    in_config = dig(observed.yaml(DEFAULT_PROFILE), ("dashboard", *dashboard_key))
    set_outside = variable in found.inherited if in_env is None else in_env != observed.fingerprint("")
    return set_outside or in_config not in (ABSENT, None, "")


def _in_env(observed: Observed) -> dict[str, str]:
    return observed.facts.profiles[DEFAULT_PROFILE].env.fingerprints


def _setting(variable: str, value: object) -> Setting:
    return Setting(DEFAULT_PROFILE, RESOURCE, _NAME, layout.ENV, (variable,), value, restorable=False)


def _password_hash(declared: Serve, found: ServeFacts, observed: Observed) -> object:
    password = looked_up(declared.password)
    if not isinstance(password, Secret):
        return KEEP
    with _hashing:
        current = _hashed(password, found.hash_salt) if found.hash_salt else None
        if current and observed.fingerprint(current.reveal()) == _in_env(observed).get(serve.PASSWORD_HASH):
            return current
        new_salt = hashlib.sha256(f"serve {observed.salt}".encode()).digest()[:16]
        return _hashed(password, base64.b64encode(new_salt).decode())


@cache
def _hashed(password: Secret, salt: str) -> Secret | None:
    """None for a salt that someone has mangled."""
    try:
        raw_salt = base64.b64decode(salt, validate=True)
    except ValueError:
        return None
    text = password.reveal().encode("utf-8", "surrogateescape")
    key = hashlib.scrypt(text, salt=raw_salt, n=16384, r=8, p=1, dklen=32)
    return Secret(f"{serve.HASH_PREFIX}{salt}${base64.b64encode(key).decode()}")

"""`hermes serve`, Desktop's backend: its settings, and how to know one by its command line."""

from __future__ import annotations

import os.path
from typing import NamedTuple

from hermes_ops.hermes import services

DEFAULT_PORT = 9119
DEFAULT_BIND = "127.0.0.1"
# On exactly these Hermes asks for no login, and takes a token instead.
TOKEN_BINDS = ("127.0.0.1", "localhost", "::1")

# Hermes's updater restarts the units whose names start like this.
UNIT = "hermes-serve.service"
LABEL = "ai.hermes.serve"
MIGRATION = "backend_migration.json"

PREFIX = "HERMES_DASHBOARD_"
USERNAME = "HERMES_DASHBOARD_BASIC_AUTH_USERNAME"
PASSWORD = "HERMES_DASHBOARD_BASIC_AUTH_PASSWORD"
PASSWORD_HASH = "HERMES_DASHBOARD_BASIC_AUTH_PASSWORD_HASH"
SECRET = "HERMES_DASHBOARD_BASIC_AUTH_SECRET"
TOKEN = "HERMES_DASHBOARD_SESSION_TOKEN"
# Each variable that turns OAuth on, with its key under `dashboard.oauth` in config.yaml.
OAUTH = {
    "HERMES_DASHBOARD_OAUTH_CLIENT_ID": ("client_id",),
    "HERMES_DASHBOARD_OIDC_CLIENT_ID": ("self_hosted", "client_id"),
}
# Followed by a salt and a key, both in base64.
HASH_PREFIX = "scrypt$16384$8$1$"

_VERBS = ("serve", "dashboard")
_STARTS_NOTHING = {"register", "--stop", "--status", "--help", "-h"}


class Invocation(NamedTuple):
    folder: str  # of the profile that it serves
    arguments: list[str]  # from the verb on
    port: int | None  # None: a variable stands for it; 0: any free one


def invocation(words: list[str], hermes_home: str) -> Invocation | None:
    """What this command line serves, if it runs `hermes serve` or `hermes dashboard`."""
    at = _verb_position(words)
    if at is None or _STARTS_NOTHING.intersection(words[at:]):
        return None
    # The profile is chosen as for any other command.
    folder = services.served_folder([*words[:at], "gateway", "run", *words[at + 1 :]], hermes_home)
    port = _option(words[at:], "--port") or str(DEFAULT_PORT)
    return Invocation(folder or hermes_home, words[at:], int(port) if port.isdecimal() else None)


def _verb_position(words: list[str]) -> int | None:
    for launcher, word in enumerate(words):
        if os.path.basename(word) in ("hermes", "hermes_cli.main"):
            at = launcher + 1
            while at < len(words) and words[at].startswith("-"):
                at += 2 if words[at] in ("-p", "--profile") else 1
            if at < len(words) and words[at] in _VERBS:
                return at
    return None


def _option(words: list[str], name: str) -> str | None:
    parts = [part for word in words for part in word.split("=", 1)]
    return dict(zip(parts, parts[1:])).get(name)

"""Hermes's rules for the names of profiles and peers."""

from __future__ import annotations

import re

DEFAULT_PROFILE = "default"
NAME_PATTERN = r"[a-z0-9][a-z0-9_-]{0,63}"
RESERVED_PROFILES = frozenset({"hermes", "default", "test", "tmp", "root", "sudo"})
PEER_PREFIX = "HERMES_PEER_"  # of the variables that hold peers' keys
BOT_CHAT = "Bot Chat"


def is_name(text: str) -> bool:
    return re.fullmatch(NAME_PATTERN, text) is not None


def peer_key_variable(peer: str) -> str:
    """`a-b` and `a_b` share a variable, so compare peers by this and not by name."""
    return f"{PEER_PREFIX}{peer.upper().replace('-', '_')}_KEY"


def model_id(profile: str) -> str:
    """What `/v1/models` calls a profile, unless API_SERVER_MODEL_NAME says otherwise."""
    return "hermes-agent" if profile == DEFAULT_PROFILE else profile


def attributed(sender: str, message: str) -> str:
    """As Bot Mode's protocol has one bot address another."""
    return f"Message from 🤖 {sender} (@{sender}): {message}"


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_-]+", "-", text.lower()).strip("-_")[:64]

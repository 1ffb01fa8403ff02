"""The API server's settings, and which keys are good enough for it."""

from __future__ import annotations

import re

DEFAULT_BIND = "127.0.0.1"
DEFAULT_PORT = 8642

ENABLED = "API_SERVER_ENABLED"
HOST = "API_SERVER_HOST"
PORT = "API_SERVER_PORT"
KEY = "API_SERVER_KEY"
CORS = "API_SERVER_CORS_ORIGINS"
MODEL_NAME = "API_SERVER_MODEL_NAME"
YOLO = "HERMES_YOLO_MODE"  # every command runs unasked
# The variables that are no secret, and so may leave a host as they are.
PLAIN_VARIABLES = (ENABLED, HOST, PORT, CORS, MODEL_NAME, YOLO)

DRAINING_CODE = "gateway_draining"

MIN_KEY_LENGTH = 16
_PLACEHOLDERS = ("changeme", "change-me", "change_me", "your_api_key", "your-api-key", "placeholder")


def key_fault(key: str) -> str | None:
    """Why a key cannot guard an API server or be copied to a caller. Never quotes the key."""
    if len(key) < MIN_KEY_LENGTH:
        return f"is shorter than the {MIN_KEY_LENGTH} characters that Hermes requires"
    if len(set(key)) < 4 or any(word in key.lower() for word in _PLACEHOLDERS):
        return "is a placeholder"
    if not re.fullmatch(r"[!-~]{1,512}", key) or re.search(r"""\$\{|["'\\]""", key):
        return "holds characters that do not survive a .env file or an HTTP header"
    return None


def url(address: str, port: int) -> str:
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def prefix(profile: str) -> str:
    """Where a multiplexed gateway answers for a profile."""
    return f"/p/{profile}"

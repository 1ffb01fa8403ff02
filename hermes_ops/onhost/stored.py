"""The JSON files that hermes-ops keeps in a home. Each states its format, and a newer one is refused."""

from __future__ import annotations

import json
import os
from typing import Any

from hermes_ops.model.errors import Refused
from hermes_ops.onhost import files
from hermes_ops.onhost.home import Home

FORMAT = 1
_MAX_BYTES = 64 * 1024 * 1024

RECORD = "record.json"
FIREWALL = "firewall.json"
SERVE = "serve.json"
SKILL_SIGNATURES = "skills.json"
# Each of these is there while its work is under way, or after a crash.
JOURNAL = "journal.json"
RESTORE = "restore.json"
UPDATE = "update.json"

Document = dict[str, Any]


def exists(home: Home, name: str) -> bool:
    return os.path.exists(home.ours(name))


def load(home: Home, name: str) -> Document:
    """Empty if there is none."""
    path = home.ours(name)
    content = files.read(path, _MAX_BYTES)
    if content is None:
        return {}
    try:
        document: Document = json.loads(content)
        require_readable(document, path, "record")
    except (ValueError, TypeError, KeyError):
        fix = "Move it away. The next apply then adopts the declared values as they are."
        raise Refused("record", f"{path} is damaged.", fix, "damaged") from None
    return document


def require_readable(document: Document, path: str, check: str) -> None:
    if document["format"] > FORMAT:
        raise Refused(
            check, f"{path} was written by a newer hermes-ops.", "Upgrade hermes-ops.", "newer_format"
        )


def save(home: Home, name: str, document: Document) -> None:
    files.replace(home.ours(name), encoded(document))


def encoded(document: Document) -> bytes:
    return json.dumps({"format": FORMAT, **document}, indent=1).encode()


def discard(home: Home, name: str) -> None:
    files.discard(home.ours(name))

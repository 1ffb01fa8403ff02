"""Which settings a running gateway picks up by itself."""

from __future__ import annotations

from hermes_ops.hermes.layout import CONFIG, ENV
from hermes_ops.hermes.names import PEER_PREFIX
from hermes_ops.model.record import KeyPath

# Read afresh for every turn or session. A key that is not known to be live gets its restart.
_LIVE_CONFIG = (
    "agent.api_max_retries",
    "agent.bot_mode_protocol",
    "agent.disabled_toolsets",
    "agent.max_turns",
    "approvals",
    "bot_peers",
    "compression",
    "custom_providers",
    "dashboard",
    "delegation",
    "display.compact",
    "display.skin",
    "memory",
    "model",
    "platform_toolsets",
    "providers",
    "skills",
)
_MODEL_CONFIG = ("model", "providers", "custom_providers")


def needs_restart(file: str, path: KeyPath) -> bool:
    if file == ENV:
        return not str(path[0]).startswith(PEER_PREFIX)
    return file == CONFIG and not any(".".join(map(str, path[:depth])) in _LIVE_CONFIG for depth in (1, 2))


def picks_the_model(file: str, path: KeyPath) -> bool:
    return file == CONFIG and path[0] in _MODEL_CONFIG

"""What a Hermes can do, told from its code. Version numbers mislead: a checkout keeps its last release's."""

from __future__ import annotations

from typing import Literal

Feature = Literal["peer_command", "peers_from_root", "profile_keys", "multiplex_by_default"]

_PEER = "hermes_cli/subcommands/peer.py"
# Any one of a feature's signs will do: a file, and a word in it.
SIGNS: dict[Feature, tuple[tuple[str, str], ...]] = {
    "peer_command": ((_PEER, ""),),
    # Bots have sent through the default profile since the release that brought `peer run`.
    "peers_from_root": ((_PEER, "idempotency"),),
    "profile_keys": ((_PEER, ""), ("gateway/platforms/api_server.py", "def _expected_api_key")),
    "multiplex_by_default": (("hermes_cli/gateway_multiplex_mode.py", ""),),
}

# Once one of these tables in state.db has rows, older code would lose conversations.
ONE_WAY_TABLES = ("session_admissions", "worker_executions")

"""Why a turn failed, in Hermes's own words for it, and what an operator does next."""

from __future__ import annotations

import re

_STATUS = r"(?:error code|status(?: code)?|http)\W{0,3}"

# The first match wins, as in Hermes.
_PATTERNS = {
    "target_scope_unresolved": r"target_scope_unresolved",
    "provider_auth_or_access": _STATUS + r"40[13]\b|authentication_error|invalid api key",
    "provider_quota_limit": _STATUS + r"402\b|out of funds|quota|balance",
    "provider_rate_limit": _STATUS + r"429\b|rate.limit",
    "provider_server_error": _STATUS + r"5\d\d\b|server.error|overloaded",
    "context_overflow": r"context.length|context_overflow|maximum context",
    "missing_config": r"no (?:llm|inference) provider|missing config|no access token",
    "model_unavailable": r"model_not_found|model.{0,200}(?:not found|does not exist)",
}

_ADVICE = {
    "provider_auth_or_access": "Check the model provider's key or login on that profile.",
    "provider_quota_limit": "Top up the model provider's account, or raise its quota.",
    "provider_rate_limit": "The provider is rate limiting. Probe again in a while.",
    "provider_server_error": "The provider is failing. Probe again in a while.",
    "context_overflow": "Compress that conversation with /compress.",
    "missing_config": "Declare config.model and its provider's key, or run `hermes setup` there.",
    "model_unavailable": "Declare a config.model.default that the provider serves.",
    "target_scope_unresolved": "Hermes could not read that profile's .env. Check its owner and mode.",
    "runtime_offline": "Its runtime is offline. Try again when it is back.",
    "queued_expired": "It waited too long in the queue, and will not be delivered. Send it again.",
    "target_busy": "It is in the middle of another turn. Try again in a while.",
    "agent_blocked": "The bot is blocked. See what it waits for in Desktop.",
    "cancelled": "Someone cancelled the turn. Send it again if that was not meant.",
    "permission_denied": "That gateway does not let the API server take turns in its Bot Chat.",
}
# Hermes tries these once more. It would a timed-out delivery too, but that may have arrived.
RETRIED = ("provider_rate_limit", "provider_server_error", "runtime_offline")
# These pass by themselves. Any other reason needs attention.
TRANSIENT = (
    *RETRIED,
    *("delivery_timeout", "queued", "queued_expired", "target_busy"),
    *("queue_full", "runtime_draining", "session_busy"),
)


def classify(error_text: str) -> str:
    """For a turn that is known to have failed: a good reply may well say "balance"."""
    text = error_text[:4000].lower()
    return next((reason for reason, pattern in _PATTERNS.items() if re.search(pattern, text)), "unknown")


def advice(reason: str) -> str:
    usual = "Try again in a while." if reason in TRANSIENT else "Read `hermes logs errors` on that host."
    return _ADVICE.get(reason, usual)


def outlook(reason: str) -> str:
    return f"{reason}, which {'should pass' if reason in TRANSIENT else 'needs attention'}"

"""Why a turn failed, in Hermes's own words for it, and what an operator does next."""

from __future__ import annotations

import re

_STATUS = r"(?:error code|status(?: code)?|http)\W{0,3}"

# The first match wins, as in Hermes.
_PATTERNS = {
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
}


def classify(error_text: str) -> str:
    """For a turn that is known to have failed: a good reply may well say "balance"."""
    text = error_text[:4000].lower()
    return next((reason for reason, pattern in _PATTERNS.items() if re.search(pattern, text)), "unknown")


def advice(reason: str) -> str:
    return _ADVICE.get(reason, "Read `hermes logs errors` on the host that ran the turn.")

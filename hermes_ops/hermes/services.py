"""How Hermes names and starts its gateway, and how to know one by its command line."""

from __future__ import annotations

import os.path

from hermes_ops.hermes.layout import PROFILES
from hermes_ops.hermes.names import DEFAULT_PROFILE

RESTART_EXIT_CODE = 75
BAD_CONFIG_EXIT_CODE = 78


def unit_name(profile: str) -> str:
    return f"hermes-gateway{_suffix(profile)}.service"


def launchd_label(profile: str) -> str:
    return f"ai.hermes.gateway{_suffix(profile)}"


def _suffix(profile: str) -> str:
    return "" if profile == DEFAULT_PROFILE else f"-{profile}"


def gateway_command(executable: str, profile: str) -> list[str]:
    # Always -p: a bare command follows `active_profile`.
    return [executable, "-p", profile, "gateway", "run"]


def served_folder(words: list[str], hermes_home: str) -> str | None:
    """The profile folder whose gateway this command line runs, if it runs one."""
    if "gateway" not in words:
        return None
    at = words.index("gateway")
    launched_by_hermes = any(os.path.basename(word) in ("hermes", "hermes_cli.main") for word in words[:at])
    verb = words[at + 1] if len(words) > at + 1 else "run"
    if not launched_by_hermes or not (verb == "run" or verb.startswith("-")):
        return None
    profile = _profile_option(words)
    if profile is None:
        return hermes_home
    parent = os.path.dirname(hermes_home.rstrip("/"))
    root = os.path.dirname(parent) if os.path.basename(parent) == PROFILES else hermes_home
    return root if profile == DEFAULT_PROFILE else os.path.join(root, PROFILES, profile)


def _profile_option(words: list[str]) -> str | None:
    for word, following in zip(words, [*words[1:], None]):
        if word in ("-p", "--profile"):
            return following
        if word.startswith("--profile="):
            return word.partition("=")[2]
    return None

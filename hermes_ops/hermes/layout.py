"""The files in a Hermes home."""

CONFIG = "config.yaml"
ENV = ".env"
META = "profile.yaml"
SOUL = "SOUL.md"
MANAGED_FILES = (CONFIG, ENV, META, SOUL)

AUTH = "auth.json"  # OAuth logins, which are never copied or written
SKILLS = "skills"
NO_BUNDLED_SKILLS = ".no-bundled-skills"

ACTIVE_PROFILE = "active_profile"
PROFILES = "profiles"
PROFILE_FOLDERS = ("memories", "sessions", "skills", "skins", "logs", "plans", "workspace", "cron", "home")

GATEWAY_PID = "gateway.pid"
GATEWAY_STATE = "gateway_state.json"
DRAIN_MARKER = ".drain_request.json"

# An administrator's settings, which beat every profile's own.
MANAGED_SCOPE = "/etc/hermes"

"""Everywhere that a profile's commands get past Hermes's approval prompt."""

from collections.abc import Iterator
from typing import NamedTuple

from hermes_ops.hermes.api import YOLO
from hermes_ops.inventory.declared import Profile
from hermes_ops.model.record import KeyPath
from hermes_ops.model.secret import Secret
from hermes_ops.resources.listener import CONFIG, DOTENV, MANAGED, PROCESS
from hermes_ops.resources.observed import ABSENT, Observed, dig
from hermes_ops.resources.setting import KEEP, looked_up

INVENTORY = "the inventory"
_TRUE = ("1", "true", "yes", "on")

# The key, the words that switch it on (None: any entry does), and what then runs unasked.
_SWITCHES: tuple[tuple[KeyPath, tuple[str, ...] | None, str | None], ...] = (
    (("approvals", "mode"), ("off",), None),
    (("approvals", "cron_mode"), ("approve", "allow", "yes", "off"), "commands in cron jobs"),
    (("delegation", "subagent_auto_approve"), _TRUE, "subagents' commands"),
    (("command_allowlist",), None, "the listed kinds of command"),
    (("hooks_auto_accept",), _TRUE, "new shell hooks"),
)


class Bypass(NamedTuple):
    setting: str
    source: str
    only: str | None = None  # what it lets through, if that is not every command

    def __str__(self) -> str:
        return f"{self.setting} in {self.source} lets {self.only or 'every command'} run unasked"

    @property
    def fix(self) -> str:
        if self.source == PROCESS:
            return f"Take {YOLO} and --yolo out of whatever starts the gateway, and restart it."
        if self.setting == "approvals.mode":
            return f"Set approvals.mode to smart or manual in {self.source}."
        return f"Remove {self.setting} from {self.source}."


def bypasses(observed: Observed, profile: str, declared: Profile | None = None) -> list[Bypass]:
    """As the host is now or, with `declared`, as it will be once that is applied."""
    declared = declared or Profile(profile)
    found = list(_yolo(observed, profile, declared))
    for path, words, only in _SWITCHES:
        source, value = _setting(observed, profile, declared, path)
        if path == ("approvals", "mode") and value is False:
            value = "off"  # which is how YAML 1.1 reads the bare word
        if value is not ABSENT and (bool(value) if words is None else _word(value) in words):
            found.append(Bypass(".".join(map(str, path)), source, only))
    return found


def _yolo(observed: Observed, profile: str, declared: Profile) -> Iterator[Bypass]:
    """Every place counts, even under one that says no: Hermes reads it once, early in its start."""
    found = observed.facts.profiles[profile]
    places: list[tuple[str, object]] = [(MANAGED, observed.facts.managed_env.plain.get(YOLO))]
    wanted = looked_up(declared.env.get(YOLO, KEEP))
    if wanted is None or isinstance(wanted, Secret):
        places.append((INVENTORY, wanted))
    else:
        places.append((DOTENV, found.env.plain.get(YOLO)))
    if found.gateway.process:
        places.append((PROCESS, found.gateway.process.env.plain.get(YOLO)))
    places.append(_setting(observed, profile, declared, (YOLO,)))
    sources = dict.fromkeys(source for source, value in places if _word(value) in _TRUE)
    return (Bypass(YOLO, source) for source in sources)


def _setting(observed: Observed, profile: str, declared: Profile, path: KeyPath) -> tuple[str, object]:
    if (managed := dig(observed.managed_config(), path)) is not ABSENT:
        return MANAGED, managed
    for length in range(1, len(path)):
        if dig(declared.config, path[:length]) is None:
            return INVENTORY, ABSENT
    wanted = dig(declared.config, path)
    if wanted is not ABSENT and (wanted := looked_up(wanted)) is not KEEP:
        return INVENTORY, wanted
    return CONFIG, dig(observed.yaml(profile), path)


def _word(value: object) -> str:
    return (value.reveal() if isinstance(value, Secret) else str(value)).strip().lower()

"""Whether a home does, after an update, all that it did before."""

from __future__ import annotations

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote

from hermes_ops.hermes.failures import TRANSIENT
from hermes_ops.hermes.features import ONE_WAY_TABLES
from hermes_ops.model.check import INCONCLUSIVE, Check
from hermes_ops.model.facts import Platform
from hermes_ops.model.update import Baseline, Member
from hermes_ops.onhost import gateway, processes, progress, turns
from hermes_ops.onhost.home import Home, open_home

# These say nothing of the new code.
_NO_VERDICT = ("provider_rate_limit", "queued", "target_busy", "queue_full", "session_busy")
_RECONNECT_SECONDS = 60
WOULD_LOSE = Check(
    "sessions",
    "fail",
    "The older code cannot read conversations that are in state.db now, so it was not put back.",
    "Move to a later version. Going back means `hermes-ops restore` of a snapshot, and losing them.",
    "would_lose_data",
)


def owed(member: Member, stored: Any) -> Baseline:
    """The baseline of an earlier update that did not pass, less the platforms given up since."""
    home, (checks, platforms, _) = open_home(member.query.site), stored
    present = {name: _platforms(home, name) for name in platforms}
    wanted = {name: [each for each in names if each in present[name]] for name, names in platforms.items()}
    return Baseline([Check(*fields) for fields in checks], wanted, is_converted(home))


def baseline(member: Member) -> Baseline:
    home = open_home(member.query.site)
    progress.say("probing, before")
    return Baseline(
        _examine(member), {name: _connected(home, name) for name in home.profiles()}, is_converted(home)
    )


def judge(member: Member, before: Baseline) -> list[Check]:
    """Only what worked before can fail."""
    home = open_home(member.query.site)
    progress.say("probing")
    checks = []
    for profile, platforms in before.platforms.items():
        if lost := _still_down(home, profile, platforms):
            detail, fix = f"{', '.join(lost)} did not connect again.", "Read `hermes-ops logs`."
            checks.append(Check("platforms", "fail", detail, fix, "platform_down", profile))
        elif platforms:
            checks.append(Check("platforms", "pass", f"connected: {', '.join(platforms)}", profile=profile))
    earlier = {(check.profile, check.name): check for check in before.checks}
    return checks + [compared(check, earlier.get((check.profile, check.name))) for check in _examine(member)]


def compared(check: Check, earlier: Check | None) -> Check:
    if check.status != "fail":
        return check
    worked = earlier is not None and earlier.status == "pass"
    # A fault that it had before excuses only that same fault, and only if it is a lasting one.
    failed_otherwise = (
        earlier
        and earlier.status == "fail"
        and (earlier.reason != check.reason or earlier.reason in TRANSIENT)
    )
    if (worked and check.reason in _NO_VERDICT) or failed_otherwise:
        return check._replace(
            detail=f"Inconclusive, so nothing was undone. {check.detail}", reason=INCONCLUSIVE
        )
    return check if worked else check._replace(status="warn", detail=f"As before the update: {check.detail}")


def has_failed(checks: list[Check]) -> bool:
    return any(check.status == "fail" and check.reason != INCONCLUSIVE for check in checks)


def is_converted(home: Home) -> bool:
    """Whether a session store holds what older code cannot read."""
    for path in filter(os.path.exists, (home.path(profile, "state.db") for profile in home.profiles())):
        for table in ONE_WAY_TABLES:
            with (
                suppress(sqlite3.Error),
                closing(sqlite3.connect(f"file:{quote(path)}?mode=ro", uri=True)) as store,
            ):
                if store.execute(f"select 1 from {table} limit 1").fetchone():
                    return True
    return False


def converted_since(member: Member, before: Baseline) -> bool:
    return not before.converted and is_converted(open_home(member.query.site))


def _examine(member: Member) -> list[Check]:
    with ThreadPoolExecutor(4) as pool:
        each = pool.map(
            lambda subject: turns.examine(member.query.site, subject, True, False), member.subjects
        )
        return [check for checks in each for check in checks]


def _platforms(home: Home, profile: str) -> dict[str, Platform]:
    entry = gateway.live(home, profile)
    return gateway.platforms(home, profile, gateway.state(home, profile, entry)) if entry else {}


def _connected(home: Home, profile: str) -> list[str]:
    return [name for name, row in _platforms(home, profile).items() if row.state == "connected"]


def _still_down(home: Home, profile: str, platforms: list[str]) -> list[str]:
    def down() -> list[str]:
        return sorted({*platforms} - {*_connected(home, profile)})

    processes.wait_until(lambda: not down() or not gateway.live(home, profile), _RECONNECT_SECONDS)
    return down()

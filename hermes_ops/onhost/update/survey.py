"""What an update would find here. It only reads."""

from __future__ import annotations

import time

from hermes_ops.model.check import Check
from hermes_ops.model.errors import Refused
from hermes_ops.model.facts import Installation, Site
from hermes_ops.model.update import Report, Standing
from hermes_ops.onhost import files, installation, processes, serve, stored
from hermes_ops.onhost.home import Home, open_home
from hermes_ops.onhost.update.checkout import Checkout
from hermes_ops.onhost.update.code import Code

ROOM_FOR_CODE = 300 << 20
_HERMES_LOCK, _HERMES_LOCK_SECONDS = ".hermes-update-in-progress", 20 * 60


def code_of(home: Home, found: Installation | None, lock: int | None = None) -> Code:
    if found is None or found.method not in ("git", "pip"):
        raise Refused("update", "Hermes is no longer installed as it was.", "Run this again.", "missing")
    return (Checkout if found.method == "git" else Code)(home, found, lock)


def standing(site: Site, wanted: str | None) -> Standing:
    home = open_home(site)
    earlier, found = stored.load(home, stored.UPDATE), home.installation()
    unseen = earlier.get("report") and Report(*earlier["report"])
    unseen = unseen and unseen._replace(checks=[Check(*fields) for fields in unseen.checks])
    code = code_of(home, found) if found and found.method in ("git", "pip") else None
    at_wanted = bool(found and wanted and installation.is_at(found, wanted))
    ours = (
        processes.look_up(each.pid) for each in serve.running(home) if each.supervision.kind != "external"
    )
    return Standing(
        at_wanted=at_wanted,
        detached=bool(code and code.is_detached()),
        source=code.source() if code else "",
        unfinished="found" in earlier,
        unproven="owed" in earlier,
        stale_serve=any(found and entry and processes.began(entry) < found.changed - 1 for entry in ours),
        unseen=unseen,
    )


def latest(site: Site) -> str:
    home = open_home(site)
    return code_of(home, home.installation()).latest()


def lacks(site: Site, version: str) -> bool:
    home = open_home(site)
    return code_of(home, home.installation()).lacks(version)


def require_ready(site: Site, target: str) -> None:
    home = open_home(site)
    code = code_of(home, home.installation())
    code.require_movable(target)
    files.require_room(str(code.found.code), ROOM_FOR_CODE)
    for profile in home.profiles():
        pid, _, since = files.peek(home.path(profile, _HERMES_LOCK)).strip().partition("\n")
        recent = since.replace(".", "", 1).isdecimal() and time.time() - float(since) < _HERMES_LOCK_SECONDS
        if pid.strip().isdecimal() and recent and processes.look_up(int(pid)):
            detail = f"`hermes update` is already running here, as process {pid}."
            raise Refused("update", detail, "Try again when it has finished.", "locked")

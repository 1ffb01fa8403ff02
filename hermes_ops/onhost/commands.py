"""Running an operator's own command on a host."""

from __future__ import annotations

import os
import re

from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError
from hermes_ops.model.facts import Site
from hermes_ops.model.result import Printed
from hermes_ops.onhost import account
from hermes_ops.onhost.home import Home, open_home

MAX_OUTPUT = 4 * 1024 * 1024


def hermes(site: Site, profile: str, arguments: list[str], timeout: float) -> Printed:
    home = open_home(site)
    if not os.path.isdir(home.path(profile)):
        raise HostError(
            "profile", "The profile does not exist.", "Name another, or apply.", "missing", profile
        )
    return _masked(home, home.hermes(profile, *arguments, timeout=timeout))


def doctor(site: Site, profile: str) -> list[Check]:
    """It has only prose, and exits 0 whatever it finds."""
    home = open_home(site)
    done = home.hermes(profile, "doctor", timeout=300, NO_COLOR="1")
    summary = re.search(r"(?s)Found \d+ issue(.*)", done.out)
    issues = re.findall(r"(?m)^\s*\d+\. (.+)$", summary[1]) if summary else []
    if not issues and (summary or done.code):
        issues = [f"It found issues or failed: {done.last_line}"]
    fix = f"Run `hermes -p {profile} doctor` on the host for more."
    found = [Check("doctor", "warn", home.redact(issue), fix, "doctor", profile) for issue in issues]
    return found or [Check("doctor", "pass", "`hermes doctor` found nothing", profile=profile)]


def program(site: Site, words: list[str], timeout: float) -> Printed:
    home = open_home(site)
    return _masked(home, account.run(words, timeout=timeout))


def _masked(home: Home, output: account.Output) -> Printed:
    # Masked first: a cut could leave half of a secret, which would no longer be known for one.
    out, err = (home.mask(text) for text in (output.out, output.err))
    return Printed(output.code, _cut(out), _cut(err))


def _cut(text: str) -> str:
    return text if len(text) <= MAX_OUTPUT else f"{text[:MAX_OUTPUT]}\n[cut at {MAX_OUTPUT >> 20} MB]\n"

"""`install`: whether Hermes is there, and at its pin. `apply` installs a missing one, and never upgrades."""

import re
from collections.abc import Iterator

from hermes_ops.inventory.declared import Host
from hermes_ops.model.change import Change
from hermes_ops.model.check import Check
from hermes_ops.resources.observed import Observed

RESOURCE = "hermes"


def method_to_install(host: Host, observed: Observed) -> str | None:
    """None if nothing is to be installed."""
    declared = host.install
    if declared is None or observed.facts.installation or observed.facts.engine:
        return None
    packaged = re.fullmatch(r"v?0\.1?[0-9](\.[0-9]+)?", declared.version or "")  # PyPI ends at 0.19
    method = declared.method or ("pip" if packaged and not declared.source else "git")
    return method if method in ("git", "pip") else None


def change(method: str, version: str) -> Change:
    return Change("default", RESOURCE, RESOURCE, "create", note=f"{version}, installed with {method}")


def refusals(host: Host, observed: Observed) -> Iterator[Check]:
    out_of_reach = any(profile.gateway.supervisor == "external" for profile in host.profiles.values())
    if not (observed.facts.installation or out_of_reach or method_to_install(host, observed)):
        where = host.bin or "the PATH, ~/.local/bin or the other usual places"
        fix = "Declare `install: {method: git}`, or pip, to install it. Or set hermes.bin to its path."
        yield Check(RESOURCE, "fail", f"Hermes is missing: no executable in {where}.", fix, "missing")


def checks(host: Host, observed: Observed) -> Iterator[Check]:
    if host.install and not observed.facts.on_pin:
        detail = f"Hermes is {observed.facts.installation}, and install.version pins {host.install.version}."
        yield Check("version", "warn", detail, f"Run `hermes-ops update --limit {host.name}`.", "off_pin")

"""`env`: names in .env. The controller sees only their fingerprints."""

from collections.abc import Iterator

from hermes_ops.hermes import envfile, layout
from hermes_ops.inventory.declared import Profile, Required
from hermes_ops.model.check import Check
from hermes_ops.model.secret import Secret
from hermes_ops.resources.config import overridden
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.setting import KEEP, Setting, looked_up


def settings(profile: Profile, observed: Observed) -> Iterator[Setting]:
    observed.text(profile.name, layout.ENV)  # refuses one that does not parse, even with nothing declared
    for name, value in profile.env.items():
        wanted = KEEP if isinstance(value, Required) else looked_up(value)
        yield Setting(profile.name, "env", name, layout.ENV, (name,), wanted)


def refusals(profile: Profile, observed: Observed) -> Iterator[Check]:
    found = observed.facts.profiles[profile.name]
    present = {**found.env.fingerprints, **observed.facts.managed_env.fingerprints}
    for name, declared in profile.env.items():
        value = looked_up(declared)
        if isinstance(value, Required) and present.get(name) in (None, observed.fingerprint("")):
            detail = f"{name} is required, and {found.path}/.env does not set it."
            yield Check("env", "fail", detail, "Add it there by hand.", "missing_variable", profile.name)
        elif isinstance(value, Secret) and (fault := envfile.value_fault(value.reveal(), name)):
            detail = f"{name} cannot be stored in a .env file: {fault}."
            yield Check("env", "fail", detail, "Give it another value.", "bad_value", profile.name)


def checks(profile: Profile, observed: Observed) -> Iterator[Check]:
    found = observed.facts.profiles[profile.name]
    path = f"{found.path}/.env"
    if found.env.bom:
        detail = f"{path} starts with a byte-order mark, so older Hermes loses a key on its first line."
        yield Check("env", "warn", detail, "Save it as UTF-8 without one.", "byte_order_mark", profile.name)
    if found.env.exposed:
        detail = f"{path} can be read by other accounts."
        yield Check("env", "warn", detail, f"Run `chmod 600 {path}`.", "loose_mode", profile.name)
    for name in profile.env.keys() & observed.facts.managed_env.fingerprints.keys():
        if not isinstance(profile.env[name], Required):
            yield overridden(profile, name, layout.ENV)

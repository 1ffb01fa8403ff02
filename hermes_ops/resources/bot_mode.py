"""`bot`: the marker in profile.yaml, among the keys that Desktop keeps there."""

from collections.abc import Iterator

from hermes_ops.hermes import layout
from hermes_ops.inventory.declared import Profile
from hermes_ops.resources.observed import ABSENT, Observed, dig
from hermes_ops.resources.outlook import Outlook
from hermes_ops.resources.reconcile import reconcile
from hermes_ops.resources.setting import KEEP, Setting

RESOURCE = "bot"
MARKER = ("ui_meta", "hermes-bots")
_PROTOCOL = ("agent", "bot_mode_protocol")


def settings(profile: Profile, observed: Observed) -> Iterator[Setting]:
    if profile.bot is None:
        return
    name = profile.name
    if dig(profile.config, _PROTOCOL) is ABSENT:
        yield Setting(name, RESOURCE, RESOURCE, layout.CONFIG, _PROTOCOL, True)
    declared = {key: value for key, value in profile.bot._asdict().items() if value is not None}
    for key, value in declared.items():
        yield Setting(name, RESOURCE, RESOURCE, layout.META, (*MARKER, key), value)
    if not declared:
        # A dropped title takes with it the mapping that was made for it.
        claims = observed.facts.record.claims
        dropped = [claim for claim in claims if claim.profile == name and claim.path[:-1] == MARKER]
        left = Outlook(observed, name, reconcile(observed, [], dropped).edits).yaml(layout.META)
        marker: object = KEEP if isinstance(dig(left, MARKER), dict) else {}
        yield Setting(name, RESOURCE, RESOURCE, layout.META, MARKER, marker)

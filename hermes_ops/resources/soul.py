"""`soul`: the text of SOUL.md, which the bot and its owner also edit."""

from collections.abc import Iterator

from hermes_ops.hermes import layout
from hermes_ops.inventory.declared import Profile
from hermes_ops.model.check import Check
from hermes_ops.model.record import Claim
from hermes_ops.resources.documents import TextDocument
from hermes_ops.resources.observed import ABSENT, Observed
from hermes_ops.resources.setting import KEEP, WHOLE_TEXT, Setting, looked_up

# What Hermes puts there when it first starts, which is nobody's writing.
_STOCK_OPENING = "You are Hermes Agent, an intelligent AI assistant created by Nous Research."
_STOCK_ENDING = "Be targeted and efficient in your exploration and investigations."


def settings(profile: Profile, observed: Observed) -> Iterator[Setting]:
    if profile.soul is None:
        return
    current = (observed.text(profile.name, layout.SOUL) or "").strip()
    seeded = (
        profile.soul.once
        and bool(current)
        and (_claim(profile, observed) is not None or not is_stock(current))
    )
    wanted = KEEP if seeded else looked_up(profile.soul.text)
    yield Setting(profile.name, "soul", layout.SOUL, layout.SOUL, WHOLE_TEXT, wanted)


def refusals(profile: Profile, observed: Observed) -> Iterator[Check]:
    claim = _claim(profile, observed)
    for setting in settings(profile, observed):
        document = TextDocument(observed, profile.name, layout.SOUL)
        current = document.get(WHOLE_TEXT)
        if claim is None or current is ABSENT or setting.value is KEEP or "edited_soul" in profile.allow:
            return
        known = (claim.value, document.fingerprint(setting.value))
        if document.fingerprint(current) not in known and not is_stock(str(current).strip()):
            detail = f"{observed.facts.profiles[profile.name].path}/SOUL.md was edited since it was applied."
            fix = "Copy the edit into the inventory, or declare `allow: [edited_soul]` to write over it."
            yield Check("soul", "fail", detail, fix, "edited_soul", profile.name)


def is_stock(text: str) -> bool:
    """Hermes's is one paragraph."""
    return text.startswith(_STOCK_OPENING) and text.endswith(_STOCK_ENDING) and "\n" not in text


def _claim(profile: Profile, observed: Observed) -> Claim | None:
    place = (profile.name, layout.SOUL, WHOLE_TEXT)
    return next((claim for claim in observed.facts.record.claims if claim.place == place), None)

"""One value that the inventory wants in one file. Most resources come down to a list of these."""

from msgspec import Struct

from hermes_ops.inventory.declared import Lookup, LookupFailed
from hermes_ops.model.record import KeyPath, Place


class Keep:
    """Whatever is there stays, and stays managed."""


KEEP = Keep()
WHOLE_TEXT: KeyPath = ("text",)  # the path of a file that has no keys


class Setting(Struct, frozen=True):
    profile: str
    resource: str
    name: str
    file: str
    path: KeyPath
    value: object  # plain data, in which a Secret may stand for text; None removes the key; KEEP; a HostKey
    whole: int = 0  # see Claim.whole
    restorable: bool = True  # False: what it replaces must not come back when it is dropped

    @property
    def place(self) -> Place:
        return self.profile, self.file, self.path


def looked_up(value: object) -> object:
    """The value with each lookup's result in its place, or KEEP if one of them failed."""
    try:
        return _resolved(value)
    except LookupFailed:
        return KEEP


def _resolved(value: object) -> object:
    if isinstance(value, dict):
        return {key: _resolved(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_resolved(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    return value.secret() if isinstance(value, Lookup) else value

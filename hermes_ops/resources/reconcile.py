"""From settings and the host's record to edits: who owns each key, and what a dropped one goes back to."""

from collections.abc import Iterable
from typing import NamedTuple

import yaml
from msgspec import Struct, field

from hermes_ops.model.change import REPLACES_A_SECRET, Action, Change
from hermes_ops.model.record import Claim, KeyPath, Place
from hermes_ops.model.transaction import Edits
from hermes_ops.resources.documents import Document, open_document
from hermes_ops.resources.observed import ABSENT, Observed, unusable_file
from hermes_ops.resources.setting import KEEP, Setting
from hermes_ops.yamlfile.read import parse


class Touch(NamedTuple):
    """A key whose value changes."""

    claim: Claim
    action: Action
    diff: list[str]
    dropped: bool = False
    tidying: bool = False  # Hermes reads the same value before and after


class Draft(Struct):
    edits: Edits = field(default_factory=Edits.none)
    touches: list[Touch] = field(default_factory=list)
    reversals: list[Claim] = field(default_factory=list)  # dropping these, the last first, undoes the draft

    def changes(self) -> list[Change]:
        """One for each named thing, however many keys it has."""
        groups: dict[tuple[str, str, str], list[Touch]] = {}
        for touch in self.touches:
            groups.setdefault((touch.claim.profile, touch.claim.resource, touch.claim.name), []).append(touch)
        return [
            Change(
                *name,
                action=group[0].action if len({touch.action for touch in group}) == 1 else "update",
                diff=tuple(line for touch in group for line in touch.diff),
                note=_note(group),
            )
            for name, group in groups.items()
        ]


def _note(group: list[Touch]) -> str | None:
    if all(touch.dropped for touch in group):
        return "no longer declared"
    replaced = (touch.claim for touch in group if touch.action == "update" and not touch.tidying)
    if any(claim.secret and claim.resource in ("env", "config") for claim in replaced):
        return REPLACES_A_SECRET
    return None


def reconcile(observed: Observed, settings: list[Setting], claims: Iterable[Claim]) -> Draft:
    """Of `claims`, those that no setting names any more are dropped."""
    reconciler = _Reconciler(observed)
    wanted = {setting.place for setting in settings}
    for claim in sorted(claims, key=lambda claim: -claim.whole):
        if claim.place not in wanted:
            reconciler.drop(claim)
    for setting in settings:
        reconciler.want(setting)
    return reconciler.finish()


def reverse(observed: Observed, reversals: list[Claim]) -> Draft:
    reconciler = _Reconciler(observed)
    for reversal in reversals:
        reconciler.reverse(reversal)
    return reconciler.finish()


class _Reconciler:
    def __init__(self, observed: Observed) -> None:
        self._observed = observed
        self._draft = Draft()
        self._documents: dict[tuple[str, str], Document] = {}
        self._claims = {claim.place: claim for claim in observed.facts.record.claims}
        # The mappings that we made, which go when their last key does.
        self._parents: dict[Place, Claim] = {}
        for claim in self._claims.values():
            self._note_parent(claim)

    def want(self, setting: Setting) -> None:
        document = self._document(setting.profile, setting.file)
        path, known = setting.path, self._claims.get(setting.place)
        old = document.get(path)
        new = old if setting.value is KEEP else ABSENT if setting.value is None else setting.value
        differs = setting.value is not KEEP and not document.holds(path, new)
        if known is None and not differs and old is ABSENT:
            return
        secret = document.is_secret(path, new) or bool(known and known.secret)
        claim = (known or Claim(setting.profile, setting.file, path, "", "", None))._replace(
            resource=setting.resource, name=setting.name, secret=secret, whole=setting.whole
        )
        if differs and not claim.reverts:
            claim = self._with_way_back(claim, document, setting.restorable)
        if differs or (setting.value is not KEEP and document.is_untidy(path)):
            self._change(document, claim, path, new, tidying=not differs)
        still_ours = known and (setting.value is KEEP or known.value == document.fingerprint(new))
        if differs or claim != known or not still_ours:
            self._draft.edits.claims.append(claim._replace(value=document.digest(new)))

    def drop(self, claim: Claim) -> None:
        self._draft.edits.released.append(claim.place)
        self._take_back(claim, dropped=True)

    def reverse(self, reversal: Claim) -> None:
        self._take_back(reversal, dropped=False)
        known = self._claims.pop(reversal.place, None)
        if known and known.reverts and known.previous != reversal.previous:
            # An earlier apply made the claim, so its way back still holds.
            document = self._document(known.profile, known.file)
            self._draft.edits.claims.append(known._replace(value=document.digest(document.get(known.path))))
        elif known:
            self._draft.edits.released.append(known.place)

    def _take_back(self, claim: Claim, dropped: bool) -> None:
        profile = self._observed.facts.profiles.get(claim.profile)
        if not (profile and profile.exists and (claim.reverts or claim.whole)):
            return
        document = self._document(claim.profile, claim.file)
        if not claim.whole and document.fingerprint(document.get(claim.path)) != claim.value:
            return  # someone has made it theirs
        path = claim.path[: claim.whole] if claim.whole else claim.path
        previous = ABSENT if claim.previous is None else parse(claim.previous)["value"]
        depth = claim.depth or len(path)
        new = previous if depth == len(path) and not claim.whole else ABSENT
        if document.get(path) is not ABSENT or new is not ABSENT:
            self._change(document, claim, path, new, dropped)
        for length in range(len(path) - 1, depth - 1, -1):
            if document.get(path[:length]) == {}:
                document.put(path[:length], previous if length == depth else ABSENT)

    def finish(self) -> Draft:
        # By name, so that config.yaml is saved before what adds to it.
        for (profile, file), document in sorted(self._documents.items()):
            if document.tree is not document.original:
                found = self._observed.facts.profiles[profile]
                if file in found.files and found.files[file].unwritable:
                    raise unusable_file(profile, f"{found.path}/{file} {found.files[file].unwritable}.")
                document.save(self._draft.edits)
        return self._draft

    def _with_way_back(self, claim: Claim, document: Document, restorable: bool) -> Claim:
        path = claim.path
        depth = _first_gap(document, path)
        replaced = document.get(path[:depth])
        if replaced is ABSENT:
            ours = (
                self._parents.get((claim.profile, claim.file, path[:length])) for length in range(1, depth)
            )
            parent = next(filter(None, ours), None)
            claim = claim._replace(
                reverts=True, depth=parent.depth if parent else depth, previous=parent and parent.previous
            )
        elif restorable and not claim.secret and not document.is_secret(path[:depth], replaced):
            claim = claim._replace(reverts=True, depth=depth, previous=yaml.safe_dump({"value": replaced}))
        self._note_parent(claim)
        return claim

    def _note_parent(self, claim: Claim) -> None:
        if claim.reverts and claim.depth < len(claim.path):
            self._parents[claim.profile, claim.file, claim.path[: claim.depth]] = claim

    def _change(
        self,
        document: Document,
        claim: Claim,
        path: KeyPath,
        new: object,
        dropped: bool = False,
        tidying: bool = False,
    ) -> None:
        old = document.get(path)
        secret = claim.secret or document.is_secret(path, old) or document.is_secret(path, new)
        diff = document.diff(path, old, new, secret)
        # A plain value where a mapping has to go is lost with this change, so the plan shows it.
        parent = path[: _first_gap(document, path)]
        if parent != path and (lost := document.get(parent)) not in (ABSENT, None):
            diff = document.diff(parent, lost, ABSENT, secret or document.is_secret(parent, lost)) + diff
        action: Action = "create" if old is ABSENT else "delete" if new is ABSENT else "update"
        self._draft.touches.append(Touch(claim, action, diff, dropped, tidying))
        if not tidying:
            self._draft.reversals.append(_reversal(document, claim._replace(path=path, secret=secret), new))
        document.put(path, new)

    def _document(self, profile: str, file: str) -> Document:
        if (profile, file) not in self._documents:
            self._documents[profile, file] = open_document(self._observed, profile, file)
        return self._documents[profile, file]


def _reversal(document: Document, claim: Claim, new: object) -> Claim:
    depth = _first_gap(document, claim.path)
    replaced = document.get(claim.path[:depth])
    claim = claim._replace(value=document.digest(new), whole=0, depth=depth, previous=None, reverts=True)
    if replaced is ABSENT:
        return claim
    if claim.secret or document.is_secret(claim.path[:depth], replaced):
        return claim._replace(reverts=False)
    return claim._replace(previous=yaml.safe_dump({"value": replaced}))


def _first_gap(document: Document, path: KeyPath) -> int:
    """The length of the shortest start of `path` that is not a mapping, or else of all of it."""
    gaps = (length for length in range(1, len(path)) if not isinstance(document.get(path[:length]), dict))
    return next(gaps, len(path))

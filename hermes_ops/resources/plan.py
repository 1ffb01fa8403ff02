"""What a planner returns."""

from msgspec import Struct, field

from hermes_ops.model.change import Change
from hermes_ops.model.check import Check
from hermes_ops.model.chores import SkillsCopy
from hermes_ops.model.record import Claim
from hermes_ops.model.transaction import Edits


class Plan(Struct, frozen=True):
    edits: Edits
    changes: list[Change]
    checks: list[Check] = field(default_factory=list)  # findings that do not stop it
    refusals: list[Check] = field(default_factory=list)
    removes: bool = False  # it takes away something that an earlier apply declared
    new_model: frozenset[str] = frozenset()  # profiles whose next turn goes to another model or provider
    reversals: list[Claim] = field(default_factory=list)
    undoes: str | None = None  # the run that it rolls back

    @property
    def is_empty(self) -> bool:
        return not any(self.edits)

    @property
    def restarts(self) -> bool:
        return any(change.action == "restart" for change in self.changes)

    @property
    def profiles(self) -> set[str]:
        """Those whose state it rests on."""
        edits = self.edits
        return {
            *edits.create,
            *edits.env,
            *(chore.profile for chore in edits.chores),
            *(chore.source for chore in edits.chores if isinstance(chore, SkillsCopy)),
            *(profile for profile, _ in edits.files),
            *(step.profile for step in edits.gateways),
            *(claim.profile for claim in edits.claims),
            *(profile for profile, _, _ in edits.released),
        }

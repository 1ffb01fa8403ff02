"""Undoing one apply: each thing that it changed goes back whole, or stays as it is."""

from hermes_ops.hermes import layout
from hermes_ops.inventory.declared import Profile
from hermes_ops.model.check import Check
from hermes_ops.model.history import PastApply
from hermes_ops.model.record import Claim
from hermes_ops.resources import api_server, host, job_models, peers
from hermes_ops.resources.documents import open_document
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.plan import Plan
from hermes_ops.resources.reconcile import reverse

Thing = tuple[str, str, str]  # profile, resource, name

_BY_INVENTORY = "Declare what you want in the inventory, and apply."


def plan(entry: PastApply, reversals: list[Claim], observed: Observed) -> Plan:
    things: dict[Thing, list[Claim]] = {_thing(summary): [] for summary in entry.changes}
    for reversal in reversals:
        things.setdefault((reversal.profile, reversal.resource, reversal.name), []).append(reversal)
    obstacles = {thing: why for thing, keys in things.items() if (why := _obstacle(keys, observed))}
    draft = reverse(observed, [r for r in reversals if (r.profile, r.resource, r.name) not in obstacles])
    checks = [
        Check("rollback", "warn", f"{resource} {name} stays: {why}.", _BY_INVENTORY, "not_undone", profile)
        for (profile, resource, name), why in obstacles.items()
        if resource not in ("gateway", "cron_job", "firewall")
    ]
    result = Plan(draft.edits, draft.changes(), checks, undoes=entry.run)
    for name in [name for name, file in draft.edits.files if file == layout.CONFIG]:
        result.changes.extend(job_models.follow_model(Profile(name), observed, draft.edits))
    for name, changed in host.unloaded(draft, observed).items():
        # As an undeclared gateway: restarted if it runs, and otherwise left alone.
        host.add_gateway_step(result, Profile(name), observed, changed)
    return result


def _thing(summary: str) -> Thing:
    _action, profile, resource, name = summary.split(" ", 3)
    return profile, resource, name


def _obstacle(keys: list[Claim], observed: Observed) -> str | None:
    if not keys:
        return "a rollback covers settings only"
    if any(key.file == layout.SKILLS and key.previous for key in keys):
        return "a skill's files come only from the controller"
    if not all(key.reverts for key in keys):
        return "an old secret never comes back"
    if keys[0].resource in (api_server.RESOURCE, peers.RESOURCE) and not _opened(keys):
        return "the other end of the connection would not follow"
    profile = observed.facts.profiles.get(keys[0].profile)
    if not (profile and profile.exists):
        return "its profile is gone"
    for key in keys:
        document = open_document(observed, key.profile, key.file)
        if document.fingerprint(document.get(key.path)) != key.value:
            return "it has been changed since"
    return None


def _opened(keys: list[Claim]) -> bool:
    """Whether that apply made the key, so that undoing it closes the port or drops the peer."""
    return any(key.secret and key.previous is None for key in keys)

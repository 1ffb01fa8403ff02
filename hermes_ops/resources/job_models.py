"""Hermes skips a cron job under any model but the one that it was made under, unless the job is told."""

from collections.abc import Iterator

from hermes_ops.hermes import cron
from hermes_ops.inventory.declared import Profile
from hermes_ops.model.belongings import Job
from hermes_ops.model.change import Change
from hermes_ops.model.chores import SnapshotEdit
from hermes_ops.model.transaction import Edits
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.outlook import Outlook


def follow_model(profile: Profile, observed: Observed, edits: Edits) -> Iterator[Change]:
    jobs = observed.facts.belongings[profile.name].jobs
    ours = {cron.job_name(profile.name, name) for name in profile.routines}
    old, new = Outlook(observed, profile.name), Outlook(observed, profile.name, edits)
    for job in jobs:
        fields: dict[str, str | None] = {}
        ran_so_far = old.model != new.model and not _is_stalled(job, old.model)
        moves = ran_so_far or (job.name in ours and _is_stalled(job, new.model))
        if moves and job.model_snapshot and job.model_snapshot.lower() != new.model.lower():
            fields["model_snapshot"] = None if "${" in new.model else new.model or None
        if job.provider_snapshot and _route(old) != _route(new):
            fields["provider_snapshot"] = None  # only Hermes knows what it calls the new one
        if fields:
            edits.chores.append(SnapshotEdit(profile.name, job.id, fields))
            note = "goes on under the profile's new model, which would otherwise make Hermes skip it"
            yield Change(profile.name, "cron_job", job.name or job.id, "update", note=note)


def _is_stalled(job: Job, model: str) -> bool:
    is_known = bool(model) and "${" not in model
    return is_known and not job.no_agent and (job.model_snapshot or model).lower() != model.lower()


def _route(outlook: Outlook) -> tuple[object, ...]:
    return outlook.provider, outlook.section("model").get("base_url")

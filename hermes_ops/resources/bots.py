"""The parts of a host's plan that rest on how its profiles' settings turn out."""

from hermes_ops.inventory.declared import Host, Profile
from hermes_ops.resources import job_models, readiness
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.outlook import Outlook
from hermes_ops.resources.plan import Plan


def complete(result: Plan, host: Host, observed: Observed) -> None:
    for profile in host.profiles.values():
        outlook = Outlook(observed, profile.name, result.edits)
        result.refusals.extend(readiness.refusals(profile, observed, outlook))
        result.checks.extend(readiness.checks(host.name, profile, observed, outlook))
    for profile in [*host.profiles.values(), *map(Profile, result.new_model - host.profiles.keys())]:
        result.changes.extend(job_models.follow_model(profile, observed, result.edits))

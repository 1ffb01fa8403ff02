"""`routines`: how the fleet's cron jobs have fared, and trying one out."""

from collections.abc import Iterator

from hermes_ops.inventory.declared import Bot, Host
from hermes_ops.model.check import Check, CheckStatus
from hermes_ops.model.result import Results
from hermes_ops.onhost import routines as on_host
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import Session
from hermes_ops.resources.routines import idle


def listing(fleet: Fleet, hosts: list[Host]) -> Results:
    def job(session: Session, tally: Tally) -> None:
        observed = session.observed()
        tally.details["routines"] = found = session.call(on_host.listing, session.site)
        tally.checks += [check for each in found for check in _troubles(each, "warn")]
        for profile in observed.facts.profiles:
            if names := [each.name for each in found if each.profile == profile and each.enabled]:
                tally.checks += idle(profile, names, observed)

    return Results("routines", fleet.each(hosts, job))


def trial(fleet: Fleet, bots: list[Bot], name: str) -> Results:
    profiles = {bot.host: bot.profile for bot in bots}

    def job(session: Session, tally: Tally) -> None:
        profile = profiles[session.host.name]
        session.observed()
        session.say(f"running {name}")
        ran, tally.details["output"] = session.call(
            on_host.trial, session.site, profile, name, timeout=on_host.TRIAL_SECONDS + 90
        )
        tally.checks += [*_troubles(ran._replace(name=name), "fail")] or [
            Check("routine", "pass", f"{name} ran", profile=profile)
        ]

    return Results("routines", fleet.each([fleet.inventory.hosts[host] for host in profiles], job))


def _troubles(job: on_host.JobState, status: CheckStatus) -> Iterator[Check]:
    if job.last_status == "error":
        fix = f"Read `hermes -p {job.profile} logs errors` on the host."
        yield Check("routine", status, f"{job.name} failed: {job.error}", fix, "run_failed", job.profile)
    if job.delivery_error:
        detail = f"{job.name} ran, and was not delivered: {job.delivery_error}"
        yield Check("routine", status, detail, "Check its `deliver`.", "delivery_failed", job.profile)

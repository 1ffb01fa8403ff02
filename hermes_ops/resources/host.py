"""A host's own state, which is everything but the peer entries that it is to have."""

from hermes_ops.hermes import reload
from hermes_ops.inventory.declared import Host, Link, Profile
from hermes_ops.model.transaction import GatewayStep
from hermes_ops.resources import (
    api_server,
    bot_mode,
    bots,
    config,
    env,
    firewall,
    gateway,
    install,
    multiplex,
    parts,
    peers,
    preflight,
    profiles,
    routines,
    serve,
    serve_login,
    skills,
    soul,
)
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.plan import Plan
from hermes_ops.resources.reconcile import Draft, reconcile
from hermes_ops.resources.setting import Setting

_SETTINGS = (
    config.settings,
    env.settings,
    soul.settings,
    api_server.settings,
    multiplex.settings,
    bot_mode.settings,
    skills.settings,
    routines.settings,
)
_REFUSALS = (env.refusals, soul.refusals, multiplex.refusals, skills.refusals, routines.refusals)
_CHECKS = (config.checks, env.checks, routines.checks)


def plan(
    host: Host, links: list[Link], callers: firewall.Callers, skipped: parts.Skipped, observed: Observed
) -> Plan:
    """The entries of `links`, the declared peers, are left alone. All others of ours are dropped."""
    host = parts.without(host, skipped)
    observed, seeds = profiles.seeded(host, observed, _settings)
    declared, leaving, facts = list(host.profiles.values()), profiles.leaving(host, observed), observed.facts
    settings = [setting for profile in declared for setting in _settings(profile, observed)]
    # A profile goes to the archive as it is.
    archived = [claim.place for claim in facts.record.claims if claim.profile in host.absent]
    settings += serve.settings(host, observed)
    kept = {claim.place for claim in peers.claims_of(links, observed)} | {*archived}
    kept |= {claim.place for claim in facts.record.claims if parts.covers(skipped, claim)}
    draft = reconcile(observed, settings, (claim for claim in facts.record.claims if claim.place not in kept))
    draft.edits.released.extend(archived)
    result = Plan(
        draft.edits,
        changes=[*profiles.create(draft.edits, seeds), *draft.changes()],
        checks=[check for profile in declared for source in _CHECKS for check in source(profile, observed)],
        refusals=[
            check for profile in declared for source in _REFUSALS for check in source(profile, observed)
        ],
        reversals=draft.reversals,
        removes=bool(leaving) or any(touch.dropped for touch in draft.touches),
        new_model=frozenset(
            t.claim.profile for t in draft.touches if reload.picks_the_model(t.claim.file, t.claim.path)
        ),
    )
    result.refusals.extend(install.refusals(host, observed))
    result.checks.extend(install.checks(host, observed))
    bots.complete(result, host, observed)
    changed = unloaded(draft, observed)
    for profile in leaving:
        if (server := gateway.serving(observed, profile.name)) != profile.name:
            changed.setdefault(server, []).append(f"profile {profile.name} changed")
        add_gateway_step(result, profile, observed, [])
        profiles.archive(result, profile, observed)
    # A profile that is no longer declared may still need a restart for what was taken back.
    for profile in [*declared, *(Profile(name) for name in changed if name not in host.profiles)]:
        step = add_gateway_step(result, profile, observed, changed.get(profile.name, []))
        touched = any(
            t.claim.profile == profile.name and t.claim.resource == api_server.RESOURCE for t in draft.touches
        )
        if profile.api_server and (touched or (step and step.action in ("start", "restart"))):
            proposal = preflight.Proposal(host, profile, profile.api_server, observed, callers)
            opening = (
                touched
                or bool(step and step.action == "start")
                or bool(api_server.shortfall(profile, observed))
            )
            for check in preflight.before_apply(proposal, opening):
                (result.refusals if check.status == "fail" else result.checks).append(check)
    if not parts.closes(skipped):
        result = firewall.amended(result, host, callers, observed)
    return result if "serve" in skipped else serve.amended(result, host, observed, draft.touches)


def _settings(profile: Profile, observed: Observed) -> list[Setting]:
    return [setting for source in _SETTINGS for setting in source(profile, observed)]


def unloaded(draft: Draft, observed: Observed) -> dict[str, list[str]]:
    """By gateway, the reasons to restart it: changed settings that it reads only as it starts."""
    names: dict[str, list[str]] = {}
    for touch in draft.touches:
        claim = touch.claim
        if (
            not touch.tidying
            and claim.resource != serve_login.RESOURCE
            and reload.needs_restart(claim.file, claim.path)
        ):
            name = claim.resource if claim.resource == api_server.RESOURCE else claim.name
            names.setdefault(gateway.serving(observed, claim.profile), []).append(f"{name} changed")
    return names


def add_gateway_step(
    result: Plan, profile: Profile, observed: Observed, reasons: list[str]
) -> GatewayStep | None:
    step = gateway.step(profile, observed, reasons)
    result.checks.extend(gateway.checks(profile, observed, step))
    if step:
        result.edits.gateways.append(step)
        result.changes.extend(filter(None, [gateway.change(step)]))
        result.refusals.extend(gateway.conflict(profile, observed, "fail"))
    return step

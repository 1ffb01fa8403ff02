"""A host's own state, which is everything but the peer entries that it is to have."""

from collections.abc import Iterator

from hermes_ops.hermes import reload
from hermes_ops.inventory.declared import Host, Link, Profile
from hermes_ops.model.change import Change
from hermes_ops.model.check import Check
from hermes_ops.resources import api_server, config, env, gateway, peers, preflight, serve, serve_login, soul
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.plan import Plan
from hermes_ops.resources.reconcile import Draft, reconcile

_SETTINGS = (config.settings, env.settings, soul.settings, api_server.settings)
_REFUSALS = (env.refusals, soul.refusals)
_CHECKS = (config.checks, env.checks)


def plan(host: Host, links: list[Link], observed: Observed) -> Plan:
    """The entries of `links`, the declared peers, are left alone. All others of ours are dropped."""
    declared, facts = list(host.profiles.values()), observed.facts
    settings = [
        setting for profile in declared for source in _SETTINGS for setting in source(profile, observed)
    ]
    settings += serve.settings(host, observed)
    kept = {claim.place for claim in peers.claims_of(links, observed)}
    draft = reconcile(observed, settings, (claim for claim in facts.record.claims if claim.place not in kept))
    draft.edits.create.extend(profile.name for profile in declared if not facts.profiles[profile.name].exists)
    result = Plan(
        draft.edits,
        changes=[*(Change(name, "profile", name, "create") for name in draft.edits.create), *draft.changes()],
        checks=[check for profile in declared for source in _CHECKS for check in source(profile, observed)],
        refusals=[
            check for profile in declared for source in _REFUSALS for check in source(profile, observed)
        ],
        reversals=draft.reversals,
        removes=any(touch.dropped for touch in draft.touches),
        new_model=frozenset(
            t.claim.profile for t in draft.touches if reload.picks_the_model(t.claim.file, t.claim.path)
        ),
    )
    result.refusals.extend(_missing_hermes(host, observed))
    changed = unloaded(draft, observed)
    # A profile that is no longer declared may still need a restart for what was taken back.
    for profile in [*declared, *(Profile(name) for name in changed if name not in host.profiles)]:
        _plan_gateway(result, host, profile, observed, changed.get(profile.name, []))
    return serve.amended(result, host, observed, draft.touches)


def unloaded(draft: Draft, observed: Observed) -> dict[str, list[str]]:
    """By gateway, the changed settings that it reads only as it starts."""
    names: dict[str, list[str]] = {}
    for touch in draft.touches:
        claim = touch.claim
        if (
            not touch.tidying
            and claim.resource != serve_login.RESOURCE
            and reload.needs_restart(claim.file, claim.path)
        ):
            name = claim.resource if claim.resource == api_server.RESOURCE else claim.name
            names.setdefault(gateway.serving(observed, claim.profile), []).append(name)
    return names


def _plan_gateway(result: Plan, host: Host, profile: Profile, observed: Observed, changed: list[str]) -> None:
    step = gateway.step(profile, observed, changed)
    result.checks.extend(gateway.checks(profile, observed, step))
    if step:
        result.edits.gateways.append(step)
        result.changes.extend(filter(None, [gateway.change(step)]))
        result.refusals.extend(gateway.conflict(profile, observed, "fail"))
    starts = step is not None and step.action in ("start", "restart")
    if profile.api_server and (starts or api_server.RESOURCE in changed):
        for check in preflight.before_apply(preflight.Subject(host, profile, profile.api_server, observed)):
            (result.refusals if check.status == "fail" else result.checks).append(check)


def _missing_hermes(host: Host, observed: Observed) -> Iterator[Check]:
    out_of_reach = any(profile.gateway.supervisor == "external" for profile in host.profiles.values())
    if observed.facts.installation is None and not out_of_reach:
        where = host.bin or "the PATH, ~/.local/bin or the other usual places"
        fix = "Install Hermes there, or set hermes.bin to its path."
        yield Check("hermes", "fail", f"Hermes is missing: no executable in {where}.", fix, "missing")

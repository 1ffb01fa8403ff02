"""`api_server.firewall`: which ports get a gate, and who is let through each."""

from collections.abc import Mapping

from msgspec.structs import replace

from hermes_ops.inventory.addresses import TAILSCALE
from hermes_ops.inventory.declared import ApiServer, Host
from hermes_ops.model.change import Action, Change
from hermes_ops.model.check import Check
from hermes_ops.model.firewall import FirewallStep, Gate, Source
from hermes_ops.resources import api_server
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.plan import Plan

RESOURCE = "firewall"
# By listening profile, the address of each calling host. None for one that could not be asked.
Callers = Mapping[str, Mapping[str, str | None]]


def gate(profile: str, declared: ApiServer, callers: Callers, observed: Observed) -> Gate:
    found = observed.facts.firewall
    earlier = [source for old in (found.gates if found else []) for source in old.sources]
    sources = {Source(network, "allow_from") for network in declared.allow_from}
    for name, address in callers.get(profile, {}).items():
        sources |= {Source(address, name)} if address else {each for each in earlier if each.name == name}
    return Gate(profile, *api_server.wanted_address(declared, observed), sorted(sources))


def obstacle(observed: Observed) -> str | None:
    if observed.facts.engine:
        return "Hermes is in a container"
    return observed.facts.firewall and observed.facts.firewall.obstacle


def by_hand(wanted: Gate) -> str:
    """The same gate, for someone who has to set it themselves."""
    from hermes_ops.onhost.firewall import rules

    networks = rules.networks(wanted)
    if wanted.host == TAILSCALE:
        return "Run `tailscale up` there."
    nft = f"table inet hermes_api {{ chain api {{ {rules.HOOK} {'; '.join(rules.chain([wanted]))}; }}; }}"
    to = f"proto tcp from {{}} to {rules.destination(wanted) or 'any'} port {wanted.port}"
    pf = [
        *(f"pass in quick {to.format(source)}" for source in [wanted.host, *networks]),
        f"block in {to.format('any')}",
    ]
    sources = ", ".join(f'"{network}"' for network in networks)
    acl = f'{{"action": "accept", "src": [{sources}], "dst": ["{wanted.host}:{wanted.port}"]}}'
    return (
        f"Limit the port yourself, then declare `firewall: external`. With nftables: `nft '{nft}'`. "
        f"With pf, a line each: `{'`, `'.join(pf)}`. As the port's only Tailscale ACL: `{acl}`."
    )


def amended(plan: Plan, host: Host, callers: Callers, observed: Observed) -> Plan:
    found = observed.facts.firewall
    if found is None:
        return plan
    wanted = [
        gate(name, profile.api_server, callers, observed)
        for name, profile in host.profiles.items()
        if profile.api_server and profile.is_gated
    ]
    if why := obstacle(observed):
        plan.refusals.extend(unmanageable(each, why) for each in wanted)
        return plan
    # A port that stays open without its declaration keeps its gate. `external` hands it over.
    handed_over = {
        name for name, p in host.profiles.items() if p.api_server and p.api_server.firewall == "external"
    }
    sockets = {each.socket for each in wanted}
    closing = [old for old in found.gates if old.socket not in sockets and old.profile not in handed_over]
    moving = {step.profile for step in plan.edits.gateways}
    staying = [old for old in closing if old.profile not in moving and _is_open(old, observed)]
    changes = _changes(found.gates, [*wanted, *staying], found.drift)
    if not changes:
        return plan
    plan.changes.extend(changes)
    edits = plan.edits._replace(firewall=FirewallStep(wanted, closing))
    return replace(plan, edits=edits, removes=plan.removes or any(_shuts_out(c) for c in changes))


def unmanageable(wanted: Gate, why: str) -> Check:
    detail = f"Port {wanted.port} cannot be limited to its callers: {why}."
    return Check(RESOURCE, "fail", detail, by_hand(wanted), "no_firewall", wanted.profile)


def _is_open(old: Gate, observed: Observed) -> bool:
    processes = (found.gateway.process for found in observed.facts.profiles.values())
    return any(old.socket in process.listeners for process in processes if process)


def _shuts_out(change: Change) -> bool:
    return any(line.startswith("-") for line in change.diff)


def _changes(old: list[Gate], new: list[Gate], drift: str | None) -> list[Change]:
    before, after = ({each.socket: each for each in gates} for gates in (old, new))
    changes = []
    for socket, each in (before | after).items():
        was, now = (set(side[socket].sources) if socket in side else set() for side in (before, after))
        diff = [
            f"{sign} from {s.network} ({s.name})"
            for sign, ss in (("-", was - now), ("+", now - was))
            for s in sorted(ss)
        ]
        action: Action = "create" if socket not in before else "update" if socket in after else "delete"
        if diff or drift or action != "update":
            note = "closed to all other machines" if action == "create" else drift
            changes.append(
                Change(each.profile, RESOURCE, f"{each.host}:{each.port}", action, tuple(diff), note)
            )
    return changes

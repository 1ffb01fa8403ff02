"""May this API server be opened here? It is a shell behind a bearer key, so each doubt has a named check."""

from collections.abc import Callable, Iterable

from hermes_ops.model.check import Check
from hermes_ops.resources.preflight import exposure, listening
from hermes_ops.resources.preflight.proposal import Finding
from hermes_ops.resources.preflight.proposal import Proposal as Proposal

CHECKS: dict[str, Callable[[Proposal], Finding | None]] = {
    "bind": listening.bind,
    "port": listening.port,
    "clashes": listening.clashes,
    "key": listening.key,
    "aiohttp": listening.aiohttp,
    "overrides": listening.overrides,
    "firewall": exposure.gate,
    "consumers": exposure.consumers,
    "cors": exposure.cors,
    "approvals": exposure.approvals,
    "supervisor": exposure.supervisor,
    "published": exposure.published_ports,
    "peer_urls": exposure.peer_urls,
}
# A multiplexed profile has no listener of its own.
_OF_A_SERVED_PROFILE = ("key", "approvals")
# These stop a port from opening. One that is open already is not kept from a restart.
_POLICY = ("clashes", "cors", "approvals", "published", "peer_urls")
MENDED_BY_APPLY = (listening.WEAK_KEY_ON_HOST, "no_linger")


def run(proposal: Proposal, names: Iterable[str] = CHECKS) -> list[Check]:
    names = [name for name in names if name in _OF_A_SERVED_PROFILE or not proposal.profile.served]
    findings = {name: CHECKS[name](proposal) for name in names}
    profile = proposal.profile.name
    return [Check(name, f.status, f.detail, f.fix, f.reason, profile) for name, f in findings.items() if f]


def before_apply(proposal: Proposal, opening: bool) -> list[Check]:
    """What stands in the way of opening, moving or closing a listener, or is worth a warning."""
    return [
        check._replace(status="warn") if check.name in _POLICY and not opening else check
        for check in run(proposal, CHECKS if proposal.declared.enabled else ["overrides"])
        if check.status in ("warn", "fail") and check.reason not in MENDED_BY_APPLY
    ]

"""What `status` makes of a host's facts."""

from collections.abc import Iterator, Mapping

from hermes_ops.inventory.declared import Host, Profile
from hermes_ops.model.check import Check
from hermes_ops.model.facts import Facts, Process
from hermes_ops.model.state import GatewayState, HostState
from hermes_ops.resources import gateway
from hermes_ops.resources.observed import Observed
from hermes_ops.views import health

# How often its supervisor has restarted a gateway, and whether it is doing so now.
Restarts = Mapping[str, tuple[int, bool]]


def runs_current_code(process: Process, facts: Facts) -> bool | None:
    found = facts.installation
    if found and found.commit and process.code_sha:
        return found.commit.startswith(process.code_sha)
    return process.started >= found.changed if found and found.changed and process.started else None


def of(host: Host, observed: Observed, restarts: Restarts, drift: int) -> HostState:
    facts, gateways = observed.facts, []
    for name, found in facts.profiles.items():
        supervision, process, _ = found.gateway
        declared, (count, looping) = host.profiles.get(name, Profile(name)), restarts.get(name, (0, False))
        if process or looping or (declared.gateway.state == "running" and not declared.served):
            gateways.append(
                GatewayState(
                    profile=name,
                    supervisor=supervision.kind if supervision.installed else "none",
                    pid=process.pid if process else None,
                    current_code=runs_current_code(process, facts) if process else None,
                    listeners=list(map(str, process.listeners)) if process else [],
                    platforms={key: row.state for key, row in process.platforms.items()} if process else {},
                    restart_owed=bool(gateway.owed(declared, observed)),
                    restarts=count,
                    looping=looping,
                )
            )
    profiles = [name for name, found in facts.profiles.items() if found.exists]
    serve = list(map(str, facts.serve.listeners)) if facts.serve else []
    return HostState(str(facts.installation or "missing"), profiles, gateways, serve, drift)


def checks(host: Host, observed: Observed, state: HostState) -> Iterator[Check]:
    def failure(name: str, profile: str, reason: str, detail: str, fix: str) -> Check:
        return Check(name, "fail", detail, fix, reason, profile)

    for profile in host.profiles.values():
        if observed.facts.profiles[profile.name].exists:
            yield from health.process_checks(profile, observed)
    for each in state.gateways:
        name, process = each.profile, observed.facts.profiles[each.profile].gateway.process
        if each.current_code is False:
            detail = f"Process {each.pid} runs older code than is on disk."
            yield failure(
                "code", name, "stale_code", detail, f"Run `hermes-ops restart --limit {host.name}`."
            )
        if each.looping:
            detail = f"Its supervisor keeps restarting it: {each.restarts} times so far."
            yield failure("restarts", name, "restart_loop", detail, "Read `hermes-ops logs`.")
        if process and process.api_status == 200:
            yield Check("key", "pass", "its listener takes the key on disk", profile=name)
        elif process and process.api_status:
            reason = "key_rejected" if process.api_status == 401 else "http_error"
            detail = f"Its listener answered the key on disk with HTTP {process.api_status}."
            yield failure("key", name, reason, detail, f"Run `hermes-ops restart --limit {host.name}`.")
    served, installed = observed.facts.serve, observed.facts.installation
    if served and installed and 0 < served.began < installed.changed - 1:
        detail = "`hermes serve` runs older code than is on disk."
        yield failure("code", "default", "stale_code", detail, "Run `hermes-ops update`, which restarts it.")
    if observed.facts.updating:
        detail = "An update is under way here, was cut short, or is still to be proved."
        yield Check("update", "warn", detail, "Run `hermes-ops update`.", "interrupted")
    if not observed.facts.on_pin:
        yield failure("pin", "default", "off_pin", "Hermes is not at its pin.", "Run `hermes-ops update`.")
    if state.drift:
        detail = f"apply would make {state.drift} change{'s' * (state.drift > 1)}."
        yield failure("drift", "default", "drift", detail, "Run `hermes-ops plan` to see, then apply.")


def stale_gateways(facts: Facts) -> Iterator[str]:
    """Those that are ours to restart."""
    for name, found in facts.profiles.items():
        supervision, process, _ = found.gateway
        if process and supervision.kind != "external" and runs_current_code(process, facts) is False:
            yield name

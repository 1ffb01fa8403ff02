"""`gateway`: at most one step for each, and only for a reason."""

from collections.abc import Iterator

from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Profile
from hermes_ops.model.change import Change
from hermes_ops.model.check import Check, CheckStatus
from hermes_ops.model.transaction import GatewayStep
from hermes_ops.resources import api_server, listener
from hermes_ops.resources.observed import Observed


def serving(observed: Observed, profile: str) -> str:
    """The profile whose gateway runs this one, which differs under multiplexing."""
    root = observed.facts.profiles[DEFAULT_PROFILE].gateway.process
    return DEFAULT_PROFILE if root and profile in root.served_profiles else profile


def step(profile: Profile, observed: Observed, why_restart: list[str]) -> GatewayStep | None:
    supervision, process, _ = observed.facts.profiles[profile.name].gateway
    state = "stopped" if profile.served else profile.gateway.state
    base = GatewayStep(profile.name, "start", supervision, [], persist=state == "running")
    if profile.api_server and profile.api_server.enabled:
        base = base._replace(opens=api_server.wanted_address(profile.api_server, observed))
    elif profile.api_server:
        base = base._replace(closes=listener.effective(observed, profile.name).address.port)

    debts = owed(profile, observed)
    reasons = list(dict.fromkeys([*debts, *why_restart]))
    if supervision.kind == "external":
        return base._replace(action="owe", reasons=reasons) if process and reasons != debts else None
    if state == "stopped":
        why = "the multiplexed gateway takes over" if profile.served else "declared stopped"
        would_return = supervision.kind == "systemd" and supervision.enabled
        return base._replace(action="stop", reasons=[why]) if process or would_return else None
    if process is None:
        return base._replace(reasons=["not running"]) if state == "running" else None
    if shortfall := api_server.shortfall(profile, observed):
        reasons.append(shortfall)
    if unserved := [name for name in profile.serves if name not in process.served_profiles]:
        reasons.append(f"it does not serve {', '.join(unserved)}")
    if state == "running" and not supervision.installed:
        reasons.append("it was started by hand")
    if reasons:
        # An undeclared gateway goes on as it was run.
        as_found = (
            supervision
            if supervision.installed or state
            else supervision._replace(kind="process", installed=True)
        )
        return base._replace(action="restart", supervision=as_found, reasons=reasons)
    if state == "running" and not supervision.enabled:
        return base._replace(action="enable", reasons=["it would not start after a reboot"])
    return None


def change(planned: GatewayStep) -> Change | None:
    if planned.action == "owe":
        return None
    installs = "" if planned.supervision.installed else ", newly installed"
    action = "update" if planned.action == "enable" else planned.action
    return Change(
        planned.profile,
        "gateway",
        "gateway",
        action,
        note=f"{planned.supervision.manner}{installs}: {', '.join(planned.reasons)}",
    )


def conflict(profile: Profile, observed: Observed, status: CheckStatus) -> Iterator[Check]:
    found = observed.facts.profiles[profile.name].gateway.conflict
    if found:
        yield Check("gateway", status, found.detail, found.fix, found.reason, profile.name)


def checks(profile: Profile, observed: Observed, planned: GatewayStep | None) -> Iterator[Check]:
    """What is wrong with it that no step will mend."""
    if planned and planned.action != "owe":
        return
    supervision, process, _ = observed.facts.profiles[profile.name].gateway
    state = "stopped" if profile.served else profile.gateway.state

    def found(status: CheckStatus, reason: str, detail: str, fix: str) -> Check:
        return Check("gateway", status, detail, fix, reason, profile.name)

    if process:
        yield from conflict(profile, observed, "fail" if state else "warn")
    if process and process.state == "draining":
        yield found(
            "warn",
            "draining",
            "The gateway is draining, and turns away new turns.",
            "Remove its .drain_request.json.",
        )
    if supervision.kind != "external":
        return
    theirs = "Its supervisor is external, so {} it there."
    if debts := planned.reasons if planned else owed(profile, observed):
        yield found(
            "warn", "restart_owed", f"A restart is owed: {', '.join(debts)}.", theirs.format("restart")
        )
    if shortfall := api_server.shortfall(profile, observed):
        yield found(
            "fail",
            "not_as_declared",
            f"The gateway is not as declared: {shortfall}.",
            theirs.format("restart"),
        )
    if state == "running" and not process:
        yield found("fail", "not_running", "The gateway is not running.", theirs.format("start"))
    if state == "stopped" and process:
        yield found("fail", "still_running", "The gateway is running.", theirs.format("stop"))


def owed(profile: Profile, observed: Observed) -> list[str]:
    process = observed.facts.profiles[profile.name].gateway.process
    debt = observed.facts.record.debts.get(profile.name)
    return debt.reasons if debt and process and debt.process == process.identity else []

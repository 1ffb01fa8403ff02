"""`serve`: at most one step, only for a reason, and never for one that something else runs."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from msgspec.structs import replace

from hermes_ops.hermes import layout, serve
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.addresses import is_private
from hermes_ops.inventory.declared import Host, Serve
from hermes_ops.model.address import Address, is_wildcard
from hermes_ops.model.change import Change
from hermes_ops.model.check import Check, CheckStatus
from hermes_ops.model.facts import ServeFacts
from hermes_ops.model.transaction import ServeStep
from hermes_ops.resources import desktop, serve_login
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.plan import Plan
from hermes_ops.resources.reconcile import Touch
from hermes_ops.resources.serve_login import RESOURCE
from hermes_ops.resources.setting import Setting

_DROPPED = Serve(enabled=False)


def settings(host: Host, observed: Observed) -> Iterator[Setting]:
    found = observed.facts.serve
    if found and _is_out_of_hand(found):
        yield from serve_login.kept(observed)
    elif found and host.serve and host.serve.enabled:
        yield from serve_login.settings(host.serve, found, observed)


def amended(plan: Plan, host: Host, observed: Observed, touches: list[Touch]) -> Plan:
    """The host's plan, with serve's step after the others."""
    found = observed.facts.serve
    if found is None:
        return plan
    declared = host.serve or _DROPPED
    step = None if _is_out_of_hand(found) else _step(declared, found, touches)
    if step is None:
        plan.checks.extend(findings(host, found))
        return plan
    if step.action != "stop":
        plan.refusals.extend([*_conflict(found, "fail"), *_guards(host, declared, found, observed)])
    plan.changes.append(_change(host, found, step))
    removes = plan.removes or host.serve is None
    return replace(plan, edits=plan.edits._replace(serve=step), removes=removes)


def findings(host: Host, found: ServeFacts) -> Iterator[Check]:
    """What is not as declared about it, as it stands."""
    declared = host.serve
    if declared is None:
        return
    if found.migrated:
        detail = "Hermes has moved this backend into its gateway, so its service is left off."
        fix = "Declare serve.supervisor: external, which only probes it."
        if declared.supervisor != "external":
            yield Check(RESOURCE, "warn", detail, fix, "migrated")
    elif not declared.enabled:
        if found.listeners:
            yield Check(RESOURCE, "fail", "It is running.", _fix(found, "Stop"), "still_running")
    elif found.supervision.kind == "external":
        if declared.supervisor != "external":
            detail = "Something else runs it, so it is only probed, and its login is not written."
            yield Check(RESOURCE, "warn", detail, "Declare serve.supervisor: external.", "external")
    elif found.pid is None:
        yield Check(RESOURCE, "fail", "It is not running.", _fix(found, "Start"), "not_running")
    elif shortfall := _shortfall(declared, found):
        yield Check(RESOURCE, "fail", f"It is not as declared: {shortfall}.", "Apply.", "not_as_declared")
    else:
        yield from _conflict(found, "fail")


def _fix(found: ServeFacts, verb: str) -> str:
    return f"{verb} it where it is run." if found.supervision.kind == "external" else "Apply."


def _is_out_of_hand(found: ServeFacts) -> bool:
    return found.migrated or found.supervision.kind == "external"


def _wanted(declared: Serve, found: ServeFacts) -> Address | None:
    """Someone's own serve stays where they put it, unless `bind` says otherwise."""
    return found.address if found.ours or declared.bind else None


def _shortfall(declared: Serve, found: ServeFacts) -> str | None:
    wanted = _wanted(declared, found)
    if wanted in found.listeners or (wanted is None and found.listeners):
        return None
    return (
        f"wanted {wanted or 'a listener'}, listening on {', '.join(map(str, found.listeners)) or 'nothing'}"
    )


def _step(declared: Serve, found: ServeFacts, touches: list[Touch]) -> ServeStep | None:
    supervision = found.supervision
    if not declared.enabled:
        would_return = supervision.kind == "systemd" and supervision.enabled
        if declared is _DROPPED and not found.ours:
            return None
        reason = "no longer declared" if declared is _DROPPED else "declared off"
        return (
            ServeStep("stop", supervision, [reason]) if found.pid or found.recorded or would_return else None
        )
    base = ServeStep("start", supervision, ["not running"], _wanted(declared, found))
    if found.pid is None:
        return base
    reasons = [f"{touch.claim.name} changed" for touch in touches if _is_read_at_start(touch)]
    if shortfall := _shortfall(declared, found):
        reasons.append(shortfall)
    elif found.outdated:
        reasons.append("its service differs")
    if not supervision.installed:
        reasons.append("it has no service")
    if reasons:
        return base._replace(action="restart", reasons=list(dict.fromkeys(reasons)))
    if not supervision.enabled:
        return base._replace(action="enable", reasons=["it would not start after a reboot"])
    return None


def _is_read_at_start(touch: Touch) -> bool:
    claim = touch.claim
    path = tuple(map(str, claim.path))
    in_config = claim.file == layout.CONFIG and path[:2] in (
        ("dashboard", "basic_auth"),
        ("dashboard", "oauth"),
    )
    in_env = claim.file == layout.ENV and path[0].startswith(serve.PREFIX)
    return claim.profile == DEFAULT_PROFILE and not touch.tidying and (in_env or in_config)


def _change(host: Host, found: ServeFacts, step: ServeStep) -> Change:
    supervision = step.supervision
    how = supervision.manner
    if step.action == "stop":
        how += ", which is removed" if found.ours and supervision.unit else ""
    elif not supervision.installed:
        how += ", newly installed"
    note = f"{step.action} {how}: {', '.join(step.reasons)}"
    if step.opens and step.opens not in found.listeners:
        note += f". {desktop.entry(host, found._replace(listeners=[step.opens]))}"
    action = "update" if step.action == "enable" else step.action
    return Change(DEFAULT_PROFILE, RESOURCE, RESOURCE, action, note=note)


def _conflict(found: ServeFacts, status: CheckStatus) -> Iterator[Check]:
    if found.conflict:
        yield Check(RESOURCE, status, found.conflict.detail, found.conflict.fix, found.conflict.reason)


def _guards(host: Host, declared: Serve, found: ServeFacts, observed: Observed) -> Iterator[Check]:
    def refusal(reason: str, detail: str, fix: str) -> Check:
        return Check(RESOURCE, "fail", detail, fix, reason)

    def guard(name: str, detail: str, fix: str) -> Iterator[Check]:
        if name not in host.profiles[DEFAULT_PROFILE].allow:
            yield refusal(name, detail, f"{fix} Or declare `allow: [{name}]`.")

    wanted = _wanted(declared, found)
    if found.address is None:
        detail = f"This host does not have the address {declared.bind or host.address}."
        yield refusal("no_address", detail, "Bring that network up, or correct serve.bind.")
        return
    if found.pid and not found.ours and wanted and (shortfall := _shortfall(declared, found)):
        detail = f"Process {found.pid} was not set up by hermes-ops, and is not replaced: {shortfall}."
        yield refusal("not_ours", detail, "Declare the bind that it has, or end it and remove its service.")
        return
    basic, oauth = _logins(declared, found, observed)
    for bind in [address.host for address in ([wanted] if wanted else found.listeners)]:
        private = "Set serve.bind to a private address."
        if bind in serve.TOKEN_BINDS:
            if (
                declared.username
                and declared.url
                and urlsplit(declared.url).hostname not in serve.TOKEN_BINDS
            ):
                detail = (
                    f"On {bind} Hermes asks for no login, so the password would not guard {declared.url}."
                )
                yield from guard("serve_token_only", detail, private)
        elif not (basic or oauth):
            fix = "Declare serve.username and serve.password, or leave serve.bind out for loopback."
            yield refusal("no_auth", f"It would listen on {bind} with no login.", fix)
        elif basic and is_wildcard(bind):
            yield from guard(
                "serve_wildcard_bind", f"A password alone would guard every address ({bind}).", private
            )
        elif basic and not is_private(bind):
            yield from guard(
                "serve_public_bind", f"A password alone would guard {bind}, which is public.", private
            )


def _logins(declared: Serve, found: ServeFacts, observed: Observed) -> tuple[bool, bool]:
    """Whether it will take a password, and whether OAuth."""
    dropped = any(claim.resource == RESOURCE and claim.reverts for claim in observed.facts.record.claims)
    own_basic = serve_login.is_set(observed, found, serve.USERNAME, "basic_auth", "username")
    oauth = any(serve_login.is_set(observed, found, name, "oauth", *key) for name, key in serve.OAUTH.items())
    return bool(declared.username) or (own_basic and not dropped), oauth

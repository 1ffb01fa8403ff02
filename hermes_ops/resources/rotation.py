"""New API keys for one host."""

from hermes_ops.inventory.declared import Host
from hermes_ops.model.check import Check
from hermes_ops.resources import api_server, gateway, listener
from hermes_ops.resources.host import add_gateway_step, unloaded
from hermes_ops.resources.observed import Observed
from hermes_ops.resources.plan import Plan
from hermes_ops.resources.reconcile import reconcile


def keys(host: Host, observed: Observed) -> dict[str, str | None]:
    """The fingerprint of each declared API server's key, by the profile that holds it."""
    holders = (
        api_server.key_holder(profile, observed)
        for profile in host.profiles.values()
        if profile.api_server and profile.api_server.enabled
    )
    found = {name: listener.effective(observed, name).key for name in holders}
    return {name: key.fingerprint if key else None for name, key in found.items()}


def plan(host: Host, old: dict[str, str | None], observed: Observed) -> Plan:
    """Replaces those of the `old` keys that are still there."""
    due = [host.profiles[name] for name, _ in sorted(old.items() & keys(host, observed).items())]
    draft = reconcile(observed, [api_server.fresh_key(profile, observed) for profile in due], [])
    result = Plan(draft.edits, draft.changes(), reversals=draft.reversals)
    for profile in due:
        supervision, process, _ = observed.facts.profiles[gateway.serving(observed, profile.name)].gateway
        key = listener.effective(observed, profile.name).key
        if profile.api_server and profile.api_server.key:
            why = "declared_key", "Its key is declared.", "Change api_server.key, or drop it, and apply."
        elif process is None or key is None:
            why = "not_running", "Its API server is not open.", "Apply first."
        elif key.source == listener.MANAGED:
            why = "overridden", f"Its key is set in {listener.MANAGED}.", "Change it there, and apply."
        elif supervision.kind == "external":
            why = (
                "external",
                "Its supervisor is external.",
                "Change the key and restart it by hand, then apply.",
            )
        else:
            continue
        result.refusals.append(Check("rotate", "fail", why[1], why[2], why[0], profile.name))
    for name, reasons in unloaded(draft, observed).items():
        add_gateway_step(result, host.profiles[name], observed, reasons)
    return result

"""A host with no shell: all that is known of it is declared, and all that is seen comes over HTTP."""

from hermes_ops.inventory.declared import Host, Lookup, LookupFailed
from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Skipped
from hermes_ops.model.facts import Site
from hermes_ops.model.probe import Endpoint
from hermes_ops.model.secret import Secret, fingerprint
from hermes_ops.operations import serve
from hermes_ops.operations.session import Session
from hermes_ops.resources.peers import Destination

# The probes run on the controller, whose own Hermes home must lend them nothing.
_NO_HOME = Site("/dev/null/none")


def destination(far: Session, profile: str) -> Destination:
    declared = far.host.profiles[profile].api_server
    assert declared and declared.url  # the inventory refuses a peer without one
    return Destination(declared.url, fingerprint(far.query.salt, api_key(far.host, profile).reveal()))


def api_key(host: Host, profile: str) -> Secret:
    declared = host.profiles[profile].api_server
    if not (declared and declared.key):
        raise HostError("key", "No api_server.key is declared.", "Declare it.", "no_key", profile)
    try:
        return declared.key.secret() if isinstance(declared.key, Lookup) else declared.key
    except LookupFailed as failure:
        fix = "Make that secret available on this machine."
        raise HostError("lookup", str(failure), fix, "lookup_failed", profile) from None


def checks(session: Session, dm: bool = False) -> list[Check]:
    """Its serve and each of its API servers, from the controller. Only `dm` costs a model turn."""
    host = session.host
    seen = serve.checks(session)
    for name, profile in host.profiles.items():
        if profile.api_server and profile.api_server.enabled and profile.api_server.url:
            seen += _api_checks(host, name, profile.api_server.url, dm)
    if host.sleeps and seen and all(check.reason in serve.SILENCE for check in seen):
        raise Skipped("connection", f"Asleep: {seen[0].detail}", None, "asleep")
    return seen


def _api_checks(host: Host, profile: str, url: str, dm: bool) -> list[Check]:
    from hermes_ops.onhost import probe, turns

    declared = host.profiles[profile].api_server
    key = api_key(host, profile) if declared and declared.key else None
    endpoint = Endpoint(profile, url, "api_server.key", key)
    (free,) = probe.free_checks(_NO_HOME, [endpoint])
    unkeyed = "Declare api_server.key to probe further."
    free = [c._replace(status="skip", detail=unkeyed, fix=None) if c.reason == "no_key" else c for c in free]
    if dm and all(check.status in ("pass", "warn") for check in free):
        return [*free, turns.dm(_NO_HOME, endpoint, False)]
    return free

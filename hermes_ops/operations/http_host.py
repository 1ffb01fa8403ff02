"""A host with no shell: all that is known of it is declared, and all that is seen comes over HTTP."""

from hermes_ops.inventory.declared import Host, Lookup, LookupFailed
from hermes_ops.model.check import Check
from hermes_ops.model.digest import fingerprint
from hermes_ops.model.errors import HostError, Skipped
from hermes_ops.model.facts import Site
from hermes_ops.model.probe import Endpoint, Subject
from hermes_ops.model.secret import Secret
from hermes_ops.operations import serve
from hermes_ops.operations.session import Session
from hermes_ops.resources.peers import Destination

# The probes run on the controller, whose own Hermes home must lend them nothing.
NO_HOME = Site("/dev/null/none")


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
        raise HostError("lookup", str(failure), LookupFailed.fix, "lookup_failed", profile) from None


def checks(session: Session, dm: bool = False) -> list[Check]:
    """Its serve and each of its API servers, from the controller. Only `dm` costs a model turn."""
    host = session.host
    seen = serve.checks(session)
    for name in host.profiles:
        if called := endpoint(host, name):
            seen += _api_checks(called, dm)
    if host.sleeps and seen and all(check.reason in serve.SILENCE for check in seen):
        raise Skipped("connection", f"Asleep: {seen[0].detail}", None, "asleep")
    return seen


def endpoint(host: Host, profile: str) -> Endpoint | None:
    declared = host.profiles[profile].api_server
    if not (declared and declared.enabled and declared.url):
        return None
    return Endpoint(profile, declared.url, "api_server.key", api_key(host, profile) if declared.key else None)


def _api_checks(called: Endpoint, dm: bool) -> list[Check]:
    from hermes_ops.onhost import turns

    seen = turns.examine(NO_HOME, Subject(called.profile, called, True), dm, False)
    unkeyed = "Declare api_server.key to probe further."
    return [c._replace(status="skip", detail=unkeyed, fix=None) if c.reason == "no_key" else c for c in seen]

"""Probing a host's `hermes serve` from where Desktop would call it."""

from hermes_ops.hermes import api
from hermes_ops.hermes.serve import TOKEN_BINDS
from hermes_ops.inventory.declared import Lookup, LookupFailed, Serve
from hermes_ops.model.check import Check
from hermes_ops.model.errors import Refused
from hermes_ops.model.facts import ServeFacts
from hermes_ops.model.serve import Login
from hermes_ops.operations.session import Session
from hermes_ops.resources import desktop, serve

# How a machine that is asleep fails to answer.
SILENCE = ("no_route", "timeout")


def checks(session: Session) -> list[Check]:
    """Empty for a host that declares no serve. They cost no model turn.

    An http host cannot be observed: `http_host.checks` gives these and all its other checks.
    """
    host, declared = session.host, session.host.serve
    if declared is None:
        return []
    found = None if host.target.kind == "http" else session.observed().facts.serve
    standing = list(serve.findings(host, found)) if found else []
    if not declared.enabled or any(check.reason == "not_running" for check in standing):
        return standing
    if found and found.pid and not standing:
        standing.append(Check("serve", "pass", f"pid {found.pid}, {found.supervision}"))
    session.say("probing serve")
    try:
        credentials = login(declared)
    except Refused as refusal:
        standing.append(refusal.check._replace(status="warn"))
        credentials = Login()
    status, *rest = _walk(session, declared, found, credentials)
    if status.status == "pass":
        status = status._replace(detail=f"{status.detail}. {desktop.entry(host, found)}")
    return [*standing, status, *rest]


def login(declared: Serve) -> Login:
    try:
        secrets = [
            it.secret() if isinstance(it, Lookup) else it for it in (declared.password, declared.token)
        ]
    except LookupFailed as failure:
        raise Refused("lookup", str(failure), LookupFailed.fix, "lookup_failed") from None
    return Login(declared.username, *secrets)


def _walk(session: Session, declared: Serve, found: ServeFacts | None, credentials: Login) -> list[Check]:
    from hermes_ops.onhost import serve_probe

    address = desktop.listener(session.host, found)
    if not (found and address):
        if declared.url:
            return serve_probe.by_url(declared.url, credentials)
        detail = "The host does not have the address that serve is to listen on."
        return [Check(serve_probe.STATUS, "fail", detail, "Bring that network up.", "no_address")]
    direct, pid = api.url(*address), found.pid if found.listeners else None

    def from_its_host() -> list[Check]:
        return session.call(serve_probe.from_its_host, session.site, pid, direct, credentials, timeout=150)

    if address.host in TOKEN_BINDS and not declared.url:
        return from_its_host()
    seen = serve_probe.by_url(declared.url or direct, credentials)
    if seen[-1].reason == "no_token":
        return [*seen[:-1], from_its_host()[-1]]
    if seen[0].reason == "no_route" and not declared.url:
        detail = f"{seen[0].detail} It was probed from its own host instead."
        return [*from_its_host(), seen[0]._replace(name="serve_route", status="warn", detail=detail)]
    return seen

"""The checks on an API server that cost no model turn, made from this host with the key that it holds."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from hermes_ops.hermes import api
from hermes_ops.model.check import Check, CheckStatus
from hermes_ops.model.facts import Site
from hermes_ops.model.probe import Endpoint
from hermes_ops.model.secret import Secret
from hermes_ops.onhost import gateway
from hermes_ops.onhost.client import Client, Fault
from hermes_ops.onhost.home import Home, open_home

# A gateway can be degraded in these and still take a turn.
_MINOR = {"disk", "model", "background_queues"}


class Doubt(Fault):
    """A fault that only warns."""


def free_checks(site: Site, endpoints: list[Endpoint]) -> list[list[Check]]:
    home = open_home(site)
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(lambda endpoint: _check(home, endpoint), endpoints))


def client_for(home: Home, endpoint: Endpoint) -> Client:
    holder = endpoint.keys_from or endpoint.profile
    if endpoint.key_variable == api.KEY:
        key = gateway.api_key(home, holder, gateway.live(home, holder))
    else:
        key = home.env(holder).get(endpoint.key_variable, "")
    key = (key or (endpoint.config_key.reveal() if endpoint.config_key else "")).strip()
    if not (key and key.isascii() and key.isprintable()):
        raise Fault(
            "no_key", f"{endpoint.key_variable} is missing or unusable here.", "Apply, which writes it."
        )
    return Client(endpoint.url, key)


def refuses(url: str, key: Secret) -> bool:
    try:
        return Client(url, key.reveal()).request("GET", "/v1/models").status == 401
    except Fault:
        return False


def isolation(site: Site, endpoint: Endpoint, other: str) -> Check:
    """Another profile's key must not open this one."""

    def look() -> str:
        client = client_for(open_home(site), endpoint._replace(keys_from=other, config_key=None))
        if (status := client.request("GET", "/v1/models").status) != 401:
            detail = f"{endpoint.url} answered the key of {other} with HTTP {status}."
            raise Fault("shared_key", detail, "Rotate the keys, which gives each profile its own.")
        return f"refuses the key of {other}"

    return attempt("isolation", endpoint, look)


def read_back(site: Site, endpoint: Endpoint, kind: str, on: list[str], off: list[str]) -> Check:
    """Whether the running gateway has these `skills` or `toolsets`, and lacks those."""

    def look() -> str:
        rows = client_for(open_home(site), endpoint).get(f"/v1/{kind}").rows
        states = {str(row.get("name")): bool(row.get("enabled", True)) for row in rows}
        # Toolsets come in bundles, which the listing does not name.
        wrong = [f"{name} is off" for name in on if not states.get(name, kind == "toolsets")]
        wrong += [f"{name} is on" for name in off if states.get(name)]
        if wrong:
            detail = f"The gateway says that {', '.join(wrong)}."
            raise Doubt("not_as_declared", detail, f"Compare with `hermes -p {endpoint.profile} doctor`.")
        return f"{len(on)} on and {len(off)} off, as declared"

    return attempt(kind, endpoint, look)


def attempt(name: str, endpoint: Endpoint, look: Callable[[], str]) -> Check:
    try:
        return Check(name, "pass", look(), profile=endpoint.profile, target=endpoint.peer)
    except Fault as fault:
        status: CheckStatus = "warn" if isinstance(fault, Doubt) else "fail"
        return Check(name, status, fault.detail, fault.fix, fault.reason, endpoint.profile, endpoint.peer)


def _check(home: Home, endpoint: Endpoint) -> list[Check]:
    keyed = cache(lambda: client_for(home, endpoint))
    # In this order, so that only something that calls itself Hermes is shown the key.
    looks = {
        "health": lambda: _health(Client(endpoint.url, "")),
        "readiness": lambda: _readiness(keyed()),
        "models": lambda: _models(keyed(), endpoint.model),
        "capabilities": lambda: _capabilities(keyed()),
    }
    checks: list[Check] = []
    for name, look in looks.items():
        blocker = next((check for check in checks if check.blocks), None)
        checks.append(blocker.skipping(name) if blocker else attempt(name, endpoint, look))
    return checks


def _health(client: Client) -> str:
    reply = client.request("GET", "/health", keyed=False, timeout=10)
    if reply.status == 404 and "/p/" in client.url:
        client.require(reply, "/health")
    if reply.status != 200 or reply.body.get("platform") != "hermes-agent":
        detail = f"{client.url} answered HTTP {reply.status}, but not as a Hermes API server."
        raise Fault(
            "not_hermes", detail, "See what listens there. Peers need the API server, not `hermes serve`."
        )
    return f"Hermes {str(reply.body.get('version'))[:40]} at {client.url}"


def _readiness(client: Client) -> str:
    body = client.get("/health/detailed").body
    if body.get("status") == "ok":
        return f"ready, process {str(body.get('pid'))[:12]}"
    parts = body.get("readiness", {}).get("checks", {})
    ailing = sorted(name for name, part in parts.items() if part.get("status") != "ok")
    kind = Doubt if ailing and _MINOR.issuperset(ailing) else Fault
    raise kind(
        "degraded", f"Degraded: {', '.join(ailing)[:200] or 'no cause given'}.", "Run `hermes doctor` there."
    )


def _models(client: Client, expected: str | None) -> str:
    rows = client.get("/v1/models").rows
    served = str(rows[0].get("id"))[:80] if rows else "nothing"
    if expected and served != expected:
        detail = f"{client.url} serves {served}, and not {expected}."
        raise Fault("wrong_profile", detail, "Another profile holds that port. Give each its own, and apply.")
    return f"serves {served}"


def _capabilities(client: Client) -> str:
    features = client.get("/v1/capabilities").body.get("features")
    if not (isinstance(features, dict) and features.get("session_chat")):
        raise Fault(
            "no_session_chat", f"{client.url} has no session chat, which DMs use.", "Update its Hermes."
        )
    return "takes session chat"

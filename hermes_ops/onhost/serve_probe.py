"""The way that Desktop goes into a serve: status, login, ticket, WebSocket. It costs no model turn."""

from __future__ import annotations

from collections.abc import Iterator

from hermes_ops.hermes import serve
from hermes_ops.model.check import Check, CheckStatus
from hermes_ops.model.facts import Site
from hermes_ops.model.secret import Secret
from hermes_ops.model.serve import Login
from hermes_ops.onhost import files, processes
from hermes_ops.onhost.client import Fault
from hermes_ops.onhost.home import open_home
from hermes_ops.onhost.serve import TOKEN_FILE
from hermes_ops.onhost.serve_client import ServeClient

STEPS = STATUS, LOGIN, TICKET, WEBSOCKET = ("serve_status", "serve_login", "serve_ticket", "serve_websocket")


def from_its_host(site: Site, pid: int | None, url: str, login: Login) -> list[Check]:
    """`pid` is the process that listens there. The home's token is shown to no other, and stays here."""
    home = open_home(site)
    if pid and not login.token:
        token = {**processes.environment(pid), **home.env("default")}.get(serve.TOKEN)
        token = token or files.peek(home.ours(TOKEN_FILE)).partition("=")[2].strip()
        login = login._replace(token=Secret(token) if token else None)
    return by_url(url, login)


def by_url(url: str, login: Login) -> list[Check]:
    checks: list[Check] = []
    try:
        for check in _walk(ServeClient(url, login)):
            checks.append(check)
    except Fault as fault:
        status: CheckStatus = "warn" if fault.reason == "rate_limited" else "fail"
        checks.append(Check(STEPS[len(checks)], status, fault.detail, fault.fix, fault.reason))
        checks += map(checks[-1].skipping, STEPS[len(checks) :])
    return checks


def _walk(client: ServeClient) -> Iterator[Check]:
    said, login = client.status(), client.login
    yield Check(STATUS, "pass", f"Hermes {str(said.get('version'))[:40]} at {client.url}")
    if not said["auth_required"]:
        yield from _skipped((LOGIN, TICKET), "It takes a session token, and asks for no login.", "token_only")
        if not login.token:
            yield from _skipped((WEBSOCKET,), "Its token is not known: declare serve.token.", "no_token")
            return
        client.await_ready(token=login.token.reveal())
    elif login.password and "basic" in str(said.get("auth_providers")):
        client.sign_in()
        yield Check(LOGIN, "pass", f"signed in as {login.username}")
        ticket = client.ticket()
        yield Check(TICKET, "pass", "got a ticket")
        client.await_ready(ticket=ticket)
    elif "basic" in str(said.get("auth_providers")):
        yield from _skipped(STEPS[1:], "Declare serve.username and serve.password to log in.", "no_password")
        return
    else:
        yield from _skipped(STEPS[1:], "It takes only OAuth, which needs a browser.", "oauth")
        return
    yield Check(WEBSOCKET, "pass", "gateway.ready")


def _skipped(names: tuple[str, ...], detail: str, reason: str) -> Iterator[Check]:
    return (Check(name, "skip", detail, None, reason) for name in names)

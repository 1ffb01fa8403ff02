"""Updating a host with no shell, through `hermes serve`, and following it to the end."""

import time
from contextlib import suppress
from typing import Any

from hermes_ops.model.check import Check
from hermes_ops.model.errors import HostError, Refused, Skipped, Unreachable
from hermes_ops.model.update import Outcome, Report
from hermes_ops.onhost.client import Fault
from hermes_ops.onhost.installation import release
from hermes_ops.onhost.serve_client import ServeClient
from hermes_ops.onhost.update import gate
from hermes_ops.operations import http_host, serve
from hermes_ops.operations.session import Session

_PATIENCE = 1800
_RESTART_SECONDS = 240
_POLL_SECONDS = 1.0


def assess(session: Session, pin: str | None) -> tuple[str, Outcome, HostError | None]:
    try:
        client = _client(session)
        version = _version(client)
        if pin and release(pin) == release(version) != ():
            return version, "pinned", None
        if pin:
            detail = f"`hermes serve` updates only to the latest, and this host is to be at {pin}."
            return version, "refused", Refused("update", detail, "Move it there by hand.", "off_pin")
        said = _check(client)
    except Fault as fault:
        asleep = session.host.sleeps and fault.reason in serve.SILENCE
        kind = (
            Skipped if asleep else Unreachable if fault.reason in (*serve.SILENCE, "refused") else HostError
        )
        raise kind("update", fault.detail, fault.fix, fault.reason) from None
    if said.get("can_apply") is False:
        return version, "refused", _refusal(said)
    return version, "available" if said.get("update_available") else "current", None


def update(session: Session) -> Report:
    began, before = time.monotonic(), http_host.checks(session, dm=True)
    try:
        client = _client(session)
        old = _version(client)
        session.say("updating through hermes serve")
        said = _ask(client, "POST", "/api/hermes/update")
        if not said.get("ok"):
            raise _refusal(said)
        code = _await_end(client, said.get("action_id"))
        new, behind = _await_return(client)
    except Fault as fault:
        raise HostError("update", fault.detail, fault.fix, fault.reason) from None
    earlier = {(check.profile, check.name): check for check in before}
    checks = [gate.compared(c, earlier.get((c.profile, c.name))) for c in http_host.checks(session, dm=True)]
    if behind:
        detail = f"The update ended, and `hermes serve` says that it is still behind, at {new}."
        checks.append(Check("update", "fail", detail, "Read logs/update.log there.", "stale_code"))
    elif code:
        checks.append(Check("updater", "warn", f"The updater exited {code}.", None, "exit_code"))
    doubtful = any(check.status == "fail" for check in checks)
    outcome: Outcome = "failed" if gate.has_failed(checks) else "inconclusive" if doubtful else "updated"
    return Report(outcome, old, new, round(time.monotonic() - began, 1), checks)


def _client(session: Session) -> ServeClient:
    declared = session.host.serve
    if not (declared and declared.enabled and declared.url):
        detail = "It has no shell and no `hermes serve` to update it through."
        raise Refused("update", detail, "Declare serve.url, or run `hermes update` there.", "not_updatable")
    return ServeClient(declared.url, serve.login(declared))


def _version(client: ServeClient) -> str:
    return str(client.status().get("version"))[:40]


def _ask(client: ServeClient, method: str, path: str) -> dict[str, Any]:
    if client.login.password:
        client.sign_in()
    reply = client.call(method, path, timeout=120)
    if reply.status != 200:
        fix = "Declare serve.username and serve.password, or serve.token. Or run `hermes update` there."
        raise Fault("http_error", f"{client.url}{path.partition('?')[0]} answered HTTP {reply.status}.", fix)
    return reply.body


def _check(client: ServeClient) -> dict[str, Any]:
    said = _ask(client, "GET", "/api/hermes/update/check?force=true")
    if said.get("behind") is None and said.get("can_apply") is not False and not said.get("update_available"):
        raise Fault(
            "no_latest", f"{client.url} could not look for an update.", "Check its way to its source."
        )
    return said


def _refusal(said: dict[str, Any]) -> Refused:
    command = str(said.get("update_command") or "hermes update")[:200]
    detail = f"It will not update itself: {str(said.get('message') or said.get('error'))[:200]}"
    return Refused("update", detail, f"On its machine, run: {command}", "not_updatable")


def _await_end(client: ServeClient, action: object) -> object:
    """Returns the exit code, if one is known to be this run's."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        with suppress(Fault):  # it restarts as part of the update
            said = _ask(client, "GET", "/api/actions/hermes-update/status?lines=1")
            if not said.get("running"):
                return said.get("exit_code") if said.get("action_id") == action else None
    raise Fault("timeout", f"The update was still running after {_PATIENCE} s.", "Run update again later.")


def _await_return(client: ServeClient) -> tuple[str, bool]:
    """Its version, and whether it is still behind."""
    deadline = time.monotonic() + _RESTART_SECONDS
    while True:
        try:
            return _version(client), bool(_check(client).get("update_available"))
        except Fault:
            if time.monotonic() > deadline:
                raise
            time.sleep(_POLL_SECONDS)

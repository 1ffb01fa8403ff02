"""`dm`: one message to a bot's Bot Chat, from its own host or along a declared connection."""

import threading
from functools import partial

from hermes_ops.hermes.names import attributed
from hermes_ops.inventory.declared import Bot
from hermes_ops.model.change import Change
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.model.probe import Delivery
from hermes_ops.model.result import Results
from hermes_ops.onhost import messages
from hermes_ops.operations import http_host
from hermes_ops.operations.fleet import Fleet, Tally
from hermes_ops.operations.session import TURN_SECONDS, Session
from hermes_ops.views import health


def dm(
    fleet: Fleet,
    targets: list[Bot],
    sender: Bot | None,
    message: str,
    retry: bool = False,
    dry_run: bool = False,
) -> Results:
    """One result for each target's host."""
    profiles = {bot.host: bot.profile for bot in targets}
    along = _Sender(fleet, sender, targets) if sender else None

    def job(session: Session, tally: Tally) -> None:
        target = Bot(session.host.name, profiles[session.host.name])
        named = None if target == Bot(target.host) else target.profile
        tally.details.update(peer=target.host, profile=named, session_id=None, reply=None)
        if dry_run:
            tally.changes.append(Change(target.profile, "dm", str(target), "create"))
            return
        try:
            send = along.send if along else partial(_on_its_host, session)
            check, session_id, reply = send(target, message, retry)
        except HostError as error:
            tally.details["reason"] = error.check.reason
            # A message that was not sent is a failure, even if its host is allowed to sleep.
            raise (
                HostError.of(error.check._replace(status="fail")) if error.status == "skipped" else error
            ) from None
        tally.checks.append(check)
        tally.details.update(session_id=session_id, reply=reply)
        if check.status != "pass":
            tally.details["reason"] = check.reason

    return Results("dm", fleet.each([fleet.inventory.hosts[name] for name in profiles], job), dry_run)


def _on_its_host(session: Session, target: Bot, message: str, retry: bool) -> Delivery:
    host = session.host
    if by_url := host.target.kind == "http":
        endpoint = http_host.endpoint(host, target.profile)
    else:
        endpoint = health.own_endpoint(host.profiles[target.profile], session.observed())
    if endpoint is None:
        fix = "Declare `api_server: {enabled: true, bind: 127.0.0.1}` for it, and apply."
        raise Refused("dm", f"{target} has no open API server.", fix, "closed", target.profile)
    if by_url:
        return messages.send(http_host.NO_HOME, endpoint, message, retry)
    return session.call(messages.send, session.site, endpoint, message, retry, timeout=2 * TURN_SECONDS)


class _Sender:
    """Sends to all its targets in one call, since a host takes one call at a time."""

    def __init__(self, fleet: Fleet, sender: Bot, targets: list[Bot]) -> None:
        self._sender, self._caller = sender, fleet.sessions[sender.host]
        # Every bot of a host can use what another has, but its own entry comes first.
        links = sorted(fleet.links_from(self._caller.host), key=lambda link: link.caller == sender)
        self._links = {link.destination: link for link in links if link.destination in targets}
        self._lock = threading.Lock()
        self._sent: dict[Bot, Delivery] | None = None

    def send(self, target: Bot, message: str, retry: bool) -> Delivery:
        sender, caller = self._sender, self._caller
        if target not in self._links:
            fix = f"Add it to the peers of {sender}, and apply."
            raise Refused("dm", f"{target} is not a peer of {sender}.", fix, "not_a_peer")
        found = {
            bot: health.peer_endpoint(link, caller.observed(), None) for bot, link in self._links.items()
        }
        stored = {bot: endpoint for bot, endpoint in found.items() if endpoint}
        if target not in stored:
            raise HostError.of(health.no_such_peer(self._links[target]))
        text = attributed(sender.host if sender == Bot(sender.host) else sender.profile, message)
        with self._lock:
            if self._sent is None:
                self._sent = {}
                seconds = 2 * TURN_SECONDS * (1 + len(stored) // 64)
                answers = caller.call(
                    messages.send_each, caller.site, [*stored.values()], text, retry, timeout=seconds
                )
                self._sent = dict(zip(stored, answers, strict=True))
        if target not in self._sent:
            raise HostError(
                "dm", f"Possibly delivered: {sender.host} was lost meanwhile.", None, "connection_lost"
            )
        return self._sent[target]

"""An operator's own message, sent to a Bot Chat."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from hermes_ops.hermes import failures
from hermes_ops.model.facts import Site
from hermes_ops.model.probe import Delivery, Endpoint
from hermes_ops.onhost import probe, progress, sessions
from hermes_ops.onhost.home import open_home


def send_each(site: Site, endpoints: list[Endpoint], message: str, retry: bool) -> list[Delivery]:
    open_home(site)
    with ThreadPoolExecutor(64) as pool:
        return list(pool.map(lambda endpoint: send(site, endpoint, message, retry), endpoints))


def send(site: Site, endpoint: Endpoint, message: str, retry: bool) -> Delivery:
    home, latest = open_home(site), sessions.Answer("", "")

    def look() -> str:
        nonlocal latest
        client = probe.client_for(home, endpoint)
        latest = latest._replace(session=latest.session or sessions.ensure_bot_chat(client))
        latest = sessions.chat(client, latest.session, message)
        if not sessions.final_answers(sessions.turn_of(client, latest.session, message)):
            raise sessions.unanswered(failures.classify(latest.text))
        return f"answered in Bot Chat {latest.session[:80]}"

    check = probe.attempt("dm", endpoint, look)
    if retry and check.reason in failures.RETRIED:
        progress.say(f"trying once more after {check.reason}")
        check = probe.attempt("dm", endpoint, look)
    reply = home.mask(latest.text) if check.status == "pass" else None
    return Delivery(check._replace(tokens=latest.tokens), latest.session or None, reply)

"""The checks that cost a model turn. A provider's failure looks like a reply, so each asks for a nonce."""

from __future__ import annotations

import functools
import json
import re
import secrets

from hermes_ops.hermes import failures
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.model.check import Check
from hermes_ops.model.facts import Site
from hermes_ops.model.probe import Endpoint
from hermes_ops.onhost import probe, sessions
from hermes_ops.onhost.client import Client, Fault
from hermes_ops.onhost.home import Home, open_home


def _challenge() -> tuple[str, str]:
    word = f"hops{secrets.token_hex(6)}"
    return (
        word,
        f"[hermes-ops connection test] Use no tools and change nothing. Reply with exactly this word: {word}",
    )


def dm(site: Site, endpoint: Endpoint, bot_chat: bool) -> Check:
    home = open_home(site)
    return probe.attempt("dm", endpoint, lambda: _dm(home, endpoint, bot_chat))


def _dm(home: Home, endpoint: Endpoint, bot_chat: bool) -> str:
    client = probe.client_for(home, endpoint)
    word, message = _challenge()
    if not bot_chat:
        found = "Bot Chat found" if sessions.find_bot_chat(client) else "no Bot Chat yet"
        with sessions.throw_away(client) as session:
            answer = _proven(client, sessions.chat(client, session, message), word)
        return f"answered in a throw-away session{_cost(answer)}; {found}"
    if endpoint.peer and _has_peer_command(home):
        answer = _proven(client, _through_hermes(home, endpoint.profile, endpoint.peer, message), word)
        return f"answered `hermes peer dm` in Bot Chat {answer.session[:80]}"
    answer = _proven(client, sessions.chat(client, sessions.ensure_bot_chat(client), message), word)
    return f"answered in Bot Chat {answer.session[:80]}{_cost(answer)}"


def _cost(answer: sessions.Answer) -> str:
    return f", {answer.tokens} tokens" if answer.tokens else ""


def _proven(client: Client, answer: sessions.Answer, word: str) -> sessions.Answer:
    """The word alone is not enough: a provider's error can quote the prompt."""
    if word in answer.text and sessions.finished_with(client, answer.session, word):
        return answer
    if answer.tokens and word not in answer.text:
        detail = "Delivered, but the agent's answer did not hold the word that it was asked for."
        raise Fault("wrong_answer", detail, "Check that its model follows a plain instruction.")
    raise sessions.unanswered(failures.classify(answer.text))


@functools.cache
def _has_peer_command(home: Home) -> bool:
    return home.installation() is not None and home.hermes(DEFAULT_PROFILE, "peer", "--help").code == 0


def _through_hermes(home: Home, profile: str, peer: str, message: str) -> sessions.Answer:
    timeout = sessions.TURN_TIMEOUT + 90
    done = home.hermes(
        profile, "peer", "dm", peer, "--json", stdin=message, timeout=timeout, no_proxy="*", NO_PROXY="*"
    )
    documents = re.findall(r"(?m)^\{.*\}$", done.out)
    if done.code != 0 or not documents:
        reason = failures.classify(re.sub(r"\(HTTP \d+\)", "", done.err))
        status = re.search(r"HTTP \d+", done.err)
        detail = f"`hermes peer dm {peer}` exited {done.code}" + (f" after {status[0]}." if status else ".")
        raise Fault(
            reason, detail, f"Run `hermes -p {profile} peer dm {peer} hello` on the caller to see why."
        )
    result = json.loads(documents[-1])
    if "reply" not in result:
        raise sessions.queued()
    return sessions.Answer(str(result.get("session_id")), str(result["reply"]))


def turn(site: Site, profile: str) -> Check:
    """One turn through the CLI, for a profile whose API server is closed."""
    home = open_home(site)
    word, message = _challenge()
    # Not `-z`, which bypasses approvals and exits 0 when the provider fails.
    done = home.hermes(
        profile, "chat", "-Q", "--source", "tool", "-q", message, timeout=sessions.TURN_TIMEOUT
    )
    session = re.search(r"(?m)^session_id: (\w[\w-]*)", done.err)
    if session:
        home.hermes(profile, "sessions", "delete", "--yes", session[1])
    if done.code == 0 and word in done.out:
        return Check("turn", "pass", "answered through the CLI", profile=profile)
    reason = failures.classify(done.out + done.err) if done.code else "wrong_answer"
    return Check(
        "turn", "fail", f"The agent could not answer ({reason}).", failures.advice(reason), reason, profile
    )

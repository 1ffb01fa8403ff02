"""The checks that cost a model turn. A provider's failure looks like a reply, so each asks for a nonce."""

from __future__ import annotations

import json
import re
import secrets

from hermes_ops.hermes import failures
from hermes_ops.hermes.names import BOT_CHAT
from hermes_ops.model.check import Check
from hermes_ops.model.facts import Site
from hermes_ops.model.probe import Endpoint, Subject
from hermes_ops.onhost import probe, sessions
from hermes_ops.onhost.client import Fault
from hermes_ops.onhost.home import Home, open_home


def _challenge() -> tuple[str, str]:
    word = f"hops{secrets.token_hex(6)}"
    return (
        word,
        f"{sessions.TEST_MARK} Use no tools and change nothing. Reply with exactly this word: {word}",
    )


def examine(site: Site, subject: Subject, with_turn: bool, bot_chat: bool) -> list[Check]:
    """A profile's API server if it has one, then a real turn by whichever way is open."""
    profile, endpoint, has_model = subject
    free = probe.free_checks(site, [endpoint])[0] if endpoint else []
    last = "dm" if endpoint else "turn"
    if not with_turn:
        return free
    if blocker := next((check for check in free if check.blocks), None):
        return [*free, blocker.skipping(last)]
    if not has_model:
        fix = f"Declare config.model, or run `hermes -p {profile} setup` on the host."
        return [*free, Check(last, "warn", "The profile has no model yet.", fix, "missing_config", profile)]
    return [*free, dm(site, endpoint, bot_chat) if endpoint else turn(site, profile)]


def dm(site: Site, endpoint: Endpoint, bot_chat: bool) -> Check:
    home, answers = open_home(site), list[sessions.Answer]()
    word, message = _challenge()

    def proven(answer: sessions.Answer, rows: sessions.Rows) -> str:
        """The word alone is not enough: a provider's error can quote the prompt."""
        answers.append(answer)
        finals = sessions.final_answers(rows)
        if not finals:
            raise sessions.unanswered(failures.classify(answer.text))
        if word not in answer.text or not any(word in text for text in finals):
            detail = "Delivered, but the agent's answer did not hold the word that it was asked for."
            raise Fault("wrong_answer", detail, "Check that its model follows a plain instruction.")
        return answer.session

    def look() -> str:
        client = probe.client_for(home, endpoint)
        if not bot_chat:
            found = "Bot Chat found" if sessions.find_bot_chat(client) else "no Bot Chat yet"
            proven(*sessions.chat_aside(client, message))
            return f"answered in a throw-away session; {found}"
        before, installed = sessions.ensure_bot_chat(client), home.installation()
        if endpoint.peer and installed and "peer_command" in installed.features:
            sender = endpoint.keys_from or endpoint.profile
            how, answer = " through `hermes peer dm`", _through_hermes(home, sender, endpoint.peer, message)
        else:
            how, answer = "", sessions.chat(client, before, message)
        session = proven(answer, sessions.turn_of(client, answer.session, message))
        # Compression gives the Bot Chat a new id, and then the lookup has to follow it.
        if session != before and session != sessions.ensure_bot_chat(client):
            detail = f"It answered in session {session[:80]}, which is not its Bot Chat."
            raise Fault("bot_chat_not_reused", detail, "Update Hermes on both hosts.")
        return f"answered{how} in Bot Chat {session[:80]}"

    return probe.attempt("dm", endpoint, look)._replace(tokens=sum(answer.tokens for answer in answers))


def create_bot_chat(site: Site, profile: str, endpoint: Endpoint | None) -> Check:
    home = open_home(site)
    if endpoint:
        return probe.attempt(
            "bot_chat",
            endpoint,
            lambda: f"session {sessions.ensure_bot_chat(probe.client_for(home, endpoint))[:80]}",
        )
    if "--create-if-missing" not in home.hermes(profile, "chat", "--help").out:
        return Check("bot_chat", "skip", "Desktop or the first DM creates it.", profile=profile)
    arguments = ("chat", "-c", BOT_CHAT, "--create-if-missing", "-Q", "-q", _challenge()[1])
    if home.hermes(profile, *arguments, timeout=sessions.TURN_TIMEOUT).code:
        detail = "`hermes chat` could not create the Bot Chat."
        return Check("bot_chat", "warn", detail, "Open the bot once in Desktop.", "not_created", profile)
    return Check("bot_chat", "pass", "there, through the CLI", profile=profile)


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
        "turn",
        "fail",
        f"The agent could not answer ({failures.outlook(reason)}).",
        failures.advice(reason),
        reason,
        profile,
    )

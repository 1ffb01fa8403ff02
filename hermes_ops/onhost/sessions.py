"""Sessions on an API server: the canonical Bot Chat, throw-away ones, and a turn in either."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from hermes_ops.hermes import failures
from hermes_ops.hermes.names import BOT_CHAT
from hermes_ops.onhost.client import Client, Fault, Reply

Rows = list[dict[str, Any]]
TEST_MARK = "[hermes-ops connection test]"
TURN_TIMEOUT = 600
_PAGE = 200
_MAX_PAGES = 500
_NOT_RESENT = "It was not resent. Look in that conversation before you send it again."


class Answer(NamedTuple):
    session: str
    text: str
    tokens: int = 0  # 0 if the model never ran, or did not say


def find_bot_chat(client: Client, pages: int = _MAX_PAGES) -> str | None:
    # Newer servers filter by title and can show hidden chats. Older ones ignore both, and are paged through.
    for page in range(pages):
        query = {"limit": _PAGE, "offset": page * _PAGE, "title": BOT_CHAT, "include_hidden": 1}
        reply = client.get(f"/api/sessions?{urlencode(query)}")
        for row in reply.rows:
            if str(row.get("title") or "").strip() == BOT_CHAT:
                return str(row.get("id"))
        if not reply.body.get("has_more"):
            break
    return None


def ensure_bot_chat(client: Client) -> str:
    if found := find_bot_chat(client, pages=1):
        return found
    reply = client.request("POST", "/api/sessions", {"title": BOT_CHAT, "source": "bot_peer_dm"})
    # It is far down the listing, or hidden, or another caller has just made it. The refusal names it.
    taken = re.search(r"in use by session (\S+)", str(reply.error.get("message")))
    if not (reply.status == 400 and taken):
        return _created(client, reply)
    holder = client.request("GET", _path(taken[1])).body.get("session")
    # Only the listing tells where a compressed conversation goes on.
    is_live = isinstance(holder, dict) and not holder.get("end_reason")
    return taken[1] if is_live else find_bot_chat(client) or taken[1]


def chat_aside(client: Client, message: str) -> tuple[Answer, Rows]:
    """One turn in a session that is then thrown away."""
    sessions = [_created(client, client.request("POST", "/api/sessions", {}))]
    try:
        answer = chat(client, sessions[0], message)
        sessions.append(answer.session)
        return answer, turn_of(client, answer.session, message)
    finally:
        for session in dict.fromkeys(sessions):
            with suppress(Fault):  # what the turn showed matters more than the tidying
                client.request("DELETE", _path(session))


def _created(client: Client, reply: Reply) -> str:
    session = client.require(reply, "/api/sessions").body.get("session")
    if not isinstance(session, dict) or not session.get("id"):
        raise Fault("not_hermes", f"{client.url} made no session.", "See what listens on that port.")
    return str(session["id"])


def chat(client: Client, session: str, message: str) -> Answer:
    """Sends once, whatever comes of it."""
    try:
        reply = client.request("POST", f"{_path(session)}/chat", {"message": message}, timeout=TURN_TIMEOUT)
    except Fault as fault:
        if fault.reason not in ("timeout", "not_hermes"):
            raise
        raise Fault(
            "delivery_timeout", f"Possibly delivered, but no answer came. {fault.detail}", _NOT_RESENT
        ) from None
    if reply.status == 202:
        raise queued()
    if reply.status == 502:
        code = str(reply.error.get("code"))
        raise unanswered(code if re.fullmatch(r"[a-z_]{1,40}", code) else "unknown")
    body = client.require(reply, "/api/sessions/ID/chat").body
    message_row, usage = body.get("message"), body.get("usage")
    tokens = usage.get("total_tokens") if isinstance(usage, dict) else 0
    return Answer(
        session=str(body.get("session_id") or session),  # compression gives a conversation a new id
        text=str(message_row.get("content") or "") if isinstance(message_row, dict) else "",
        tokens=tokens if isinstance(tokens, int) else 0,
    )


def turn_of(client: Client, session: str, message: str) -> Rows:
    """The rows that this message led to. A provider's error is in the reply, and never among them."""
    rows = client.get(f"{_path(session)}/messages").rows
    asked = [at for at, row in enumerate(rows) if row.get("role") == "user"]
    ours = [at for at in asked if message.strip() in str(rows[at].get("content"))]
    return rows[max(ours or asked, default=-1) + 1 :]  # compression may have reworded it


def final_answers(rows: Rows) -> list[str]:
    finished = (row for row in rows if row.get("role") == "assistant" and row.get("finish_reason") == "stop")
    return [str(row.get("content") or "") for row in finished]


def queued() -> Fault:
    return Fault("queued", "Possibly delivered: it is queued behind an open conversation.", _NOT_RESENT)


def unanswered(reason: str) -> Fault:
    # The provider's own words stay where they are: they can quote a key that this host does not know to mask.
    detail = f"Delivered, but the agent could not answer ({failures.outlook(reason)})."
    return Fault(reason, detail, failures.advice(reason))


def _path(session: str) -> str:
    return f"/api/sessions/{quote(session, safe='')}"

"""The double's two HTTP servers."""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer


def _server(address, route):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "{}")
            status, document = route(self.command, self.path, self.headers, body)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps({**document, "added_in_a_later_release": 1}).encode())

        do_GET = do_POST = do_DELETE = answer

        def log_message(self, *_):
            pass

    ThreadingTCPServer.allow_reuse_address = ThreadingTCPServer.daemon_threads = True
    ThreadingTCPServer.request_queue_size = 128
    return ThreadingTCPServer(address, Handler)


def api(address, own, keys, home, switch, version):
    lock = threading.Lock()

    def route(method, path, headers, body):
        prefix, path = re.match(r"(?:/p/([^/]+))?(.*)", path).groups()
        profile = prefix or own
        if profile not in keys:
            return 404, {"error": "Unknown or unconfigured profile"}
        if path == "/health":
            return 200, {"status": "ok", "platform": "hermes-agent", "version": version}
        if not keys[profile] or headers.get("Authorization") != f"Bearer {keys[profile]}":
            return 401, {"error": {"code": "gateway_auth_failed"}}
        fixed = {
            "/health/detailed": {"status": "ok", "pid": 1},
            "/v1/models": {"data": [{"id": "hermes-agent" if profile == "default" else profile}]},
            "/v1/skills": {"data": [{"name": path.name} for path in home(profile).glob("skills/*")]},
            "/v1/capabilities": {"features": {"session_chat": True}},
        }
        if path in fixed:
            return 200, fixed[path]
        with lock:
            store = home(profile) / "sessions.json"
            sessions = json.loads(store.read_text()) if store.exists() else []
            answer = _sessions(sessions, method, path, body, switch)
            store.write_text(json.dumps(sessions))
            return answer

    return _server(address, route)


def _sessions(sessions, method, path, body, switch):
    key, action = re.match(r"/api/sessions(?:/([^/?]+))?(?:/(\w+))?", path).groups()
    if key is None and method == "GET":
        hidden = switch("hidden_chat")
        shown = not hidden or (hidden == "findable" and "include_hidden=1" in path)
        return 200, {"data": [each for each in sessions if each["title"] == "Bot Chat" and shown]}
    if key is None:
        if taken := [each for each in sessions if each["title"] and each["title"] == body.get("title")]:
            return 400, {"error": {"message": f"Title already in use by session {taken[0]['id']}"}}
        sessions.append({"id": uuid.uuid4().hex, "title": body.get("title"), "rows": []})
        return 201, {"session": sessions[-1]}
    session = next((each for each in sessions if each["id"] == key), None)
    if session is None:
        return 404, {"error": {"code": "session_not_found"}}
    if method == "DELETE":
        sessions.remove(session)
        return 200, {"deleted": True}
    if action == "chat":
        return _chat(session, body["message"], switch)
    return 200, {"data": session["rows"]} if action == "messages" else {"session": session}


def _chat(session, message, switch):
    how, _, cause = (switch("chat") or "").partition(" ")
    session["rows"].append({"role": "user", "content": message})
    if how in ("queued", "broken", "refused"):
        status = {"queued": 202, "broken": 500, "refused": 502}[how]
        return status, {"session_id": session["id"], "status": "queued", "error": {"code": cause}}
    if switch("compresses"):
        session["id"] = uuid.uuid4().hex
    if not how:
        session["rows"].append({"role": "assistant", "content": message, "finish_reason": "stop"})
    content, tokens = (f"HTTP {cause}: no answer to {message}", 0) if how else (message, 7)
    return 200, {
        "session_id": session["id"],
        "message": {"content": content},
        "usage": {"total_tokens": tokens},
    }


def desktop(address, version, check, update):
    updating = threading.Thread(target=update, daemon=True)

    def route(method, path, headers, body):
        if path == "/api/status":
            return 200, {"version": version, "auth_required": False}
        if headers.get("X-Hermes-Session-Token") != "the-token" or path.startswith("/api/ws"):
            return 401, {}
        if method == "POST":
            updating.start()
            return 200, {"ok": True, "action_id": "one"}
        return 200, check() if "/check" in path else {"running": updating.is_alive(), "exit_code": None}

    return _server(address, route)

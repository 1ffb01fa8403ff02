"""Calling `hermes serve` as Desktop does. It runs on the controller too, for one that is reached by URL."""

from __future__ import annotations

import base64
import io
import os
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from hermes_ops.model.serve import Login
from hermes_ops.onhost.client import Client, Fault, Reply, json_object

_TIMEOUT = 30
_MAX_BYTES = 1 << 20
_MAX_FRAMES = 20
_CLOSE_OPCODE = 8
_CLOSE_FRAME = b"\x88\x80\0\0\0\0"
_PROXY_FIX = "If a proxy is in front, have it pass WebSockets on."

# Hermes allows an address ten logins a minute, and `status --watch` must leave Desktop its share.
_cookies: dict[tuple[str, Login], str] = {}


class ServeClient(Client):
    max_reply_bytes = _MAX_BYTES
    how_to_start = "Apply, or start `hermes serve` where something else runs it."

    def __init__(self, url: str, login: Login) -> None:
        super().__init__(url, "")
        self.login = login

    def status(self) -> dict[str, Any]:
        reply = self.request("GET", "/api/status", keyed=False)
        if reply.status == 200 and "auth_required" in reply.body:
            return reply.body
        if reply.status == 400:
            detail = f"{self.url} answered HTTP 400, as `hermes serve` does to a name other than its bind."
            raise Fault("wrong_host", detail, "Call it by that address, or have the proxy send it as Host.")
        if reply.status in (502, 503, 504):
            detail = f"{self.url} answered HTTP {reply.status}: nothing answers behind its proxy."
            raise Fault("refused", detail, "Start `hermes serve` there.")
        detail = f"{self.url} answered HTTP {reply.status}, but not as `hermes serve`."
        raise Fault("not_hermes", detail, "See what listens there. The API server (8642) is something else.")

    def sign_in(self) -> None:
        if (self.url, self.login) in _cookies and self.call("GET", "/api/auth/me").status == 200:
            return
        username, password, _ = self.login
        body = {"provider": "basic", "username": username, "password": password and password.reveal()}
        reply, headers = self._exchange("POST", "/auth/password-login", body, {}, _TIMEOUT)
        cookies = "; ".join(line.partition(";")[0] for line in headers.get_all("Set-Cookie") or ())
        if reply.status == 429:
            raise Fault("rate_limited", f"{self.url} has had too many logins.", "Try again in a minute.")
        if reply.status != 200 or not cookies:
            detail = f"{self.url} rejected the login of {username} (HTTP {reply.status})."
            fix = "Correct serve.username and serve.password, or restart a serve that holds older ones."
            raise Fault("login_rejected", detail, fix)
        _cookies[self.url, self.login] = cookies

    def call(self, method: str, path: str, timeout: float = _TIMEOUT) -> Reply:
        """With the cookies of `sign_in`, or else the token."""
        headers = {}
        if cookies := _cookies.get((self.url, self.login)):
            headers["Cookie"] = cookies
        elif self.login.token:
            headers["X-Hermes-Session-Token"] = self.login.token.reveal()
        return self._exchange(method, path, {} if method == "POST" else None, headers, timeout)[0]

    def ticket(self) -> str:
        reply = self.call("POST", "/api/auth/ws-ticket")
        if reply.status != 200 or not reply.body.get("ticket"):
            detail = f"{self.url} gave no WebSocket ticket (HTTP {reply.status})."
            raise Fault("no_ticket", detail, "If a proxy is in front, have it pass cookies on.")
        return str(reply.body["ticket"])

    def await_ready(self, **credential: str) -> None:
        """Open the WebSocket, and close it once it has said `gateway.ready`."""
        headers = {
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": base64.b64encode(os.urandom(16)).decode(),
        }
        with self._connection(_TIMEOUT, private=True) as connection:
            sock = connection.sock
            connection.request("GET", self._path(f"/api/ws?{urlencode(credential)}"), headers=headers)
            response = connection.getresponse()
            if response.status != 101:
                detail = f"{self.url} refused the WebSocket (HTTP {response.status})."
                raise Fault("websocket_refused", detail, f"Check its {next(iter(credential))}. {_PROXY_FIX}")
            if not any(map(_is_ready, _frames(response.fp))):
                detail = f"The WebSocket of {self.url} opened, but never said gateway.ready."
                raise Fault("not_ready", detail, "Read logs/gui.log in its Hermes home.")
            sock.sendall(_CLOSE_FRAME)


def _frames(stream: io.BufferedIOBase) -> Iterator[bytes]:
    for _ in range(_MAX_FRAMES):
        head = stream.read(2)
        if len(head) < 2 or head[0] & 0x0F == _CLOSE_OPCODE:
            return
        size = head[1] & 0x7F
        if size >= 126:
            size = int.from_bytes(stream.read(2 if size == 126 else 8), "big")
        if size > _MAX_BYTES:
            return
        yield stream.read(size)


def _is_ready(frame: bytes) -> bool:
    event = json_object(frame).get("params")
    return isinstance(event, dict) and event.get("type") == "gateway.ready"

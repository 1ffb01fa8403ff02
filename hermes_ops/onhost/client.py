"""Calling an API server: directly, whatever proxies are set, and never following a redirect."""

from __future__ import annotations

import http.client
import ipaddress
import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from hermes_ops.onhost import routes

CONNECT_TIMEOUT = 5


class Fault(Exception):
    """What a probe saw in place of a good answer."""

    def __init__(self, reason: str, detail: str, fix: str) -> None:
        super().__init__(detail)
        self.reason, self.detail, self.fix = reason, detail, fix


class Reply(NamedTuple):
    status: int
    body: dict[str, Any]

    @property
    def error(self) -> dict[str, Any]:
        error = self.body.get("error")
        return error if isinstance(error, dict) else {"message": error}

    @property
    def rows(self) -> list[dict[str, Any]]:
        data = self.body.get("data")
        return [row for row in data if isinstance(row, dict)] if isinstance(data, list) else []


class Client:
    max_reply_bytes = 32 * 1024 * 1024
    how_to_start = "Apply to the destination, which opens its API server."

    def __init__(self, url: str, key: str) -> None:
        self.url = url
        self._parts = urlsplit(url)
        self._key = key

    def get(self, path: str) -> Reply:
        """A keyed call that has to succeed."""
        return self.require(self.request("GET", path), path)

    def require(self, reply: Reply, path: str) -> Reply:
        if reply.status in (200, 201):
            return reply
        if reply.status == 401:
            fix = "Apply, which mends a caller's stale copy and restarts a gateway that holds an old key."
            raise Fault("key_rejected", f"{self.url}: key rejected (HTTP 401).", fix)
        if reply.status == 404 and "/p/" in self._parts.path:
            fix = "Check that the multiplexed gateway serves that profile."
            raise Fault("profile_not_served", f"{self.url}: profile not served (HTTP 404).", fix)
        if reply.status in (429, 503):
            detail = f"{self.url} is busy or draining (HTTP {reply.status})."
            raise Fault("target_busy", detail, "Probe again in a while.")
        detail = f"{self.url}{path.partition('?')[0]} answered HTTP {reply.status}."
        raise Fault(
            "http_error",
            detail,
            "Read `hermes logs errors` there. A gateway left on old code needs a restart.",
        )

    def request(
        self, method: str, path: str, body: object = None, *, keyed: bool = True, timeout: float = 30
    ) -> Reply:
        headers = {"Authorization": f"Bearer {self._key}"} if keyed else {}
        return self._exchange(method, path, body, headers, timeout)[0]

    def _exchange(
        self, method: str, path: str, body: object, headers: dict[str, str], timeout: float
    ) -> tuple[Reply, http.client.HTTPMessage]:
        with self._connection(timeout, private=bool(body or headers)) as connection:
            payload = None if body is None else json.dumps(body).encode()
            connection.request(
                method, self._path(path), payload, {"Content-Type": "application/json", **headers}
            )
            response = connection.getresponse()
            return Reply(response.status, json_object(response.read(self.max_reply_bytes))), response.headers

    def _path(self, path: str) -> str:
        return self._parts.path.rstrip("/") + path

    @contextmanager
    def _connection(self, timeout: float, private: bool) -> Iterator[http.client.HTTPConnection]:
        """A `private` one is to carry a secret."""
        connection = self._connect()
        try:
            if private:
                self._require_private(connection.sock)
            connection.sock.settimeout(timeout)
            yield connection
        except socket.timeout:
            raise Fault("timeout", f"{self.url} did not answer in {timeout:g} s.", "Read its logs.") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            detail = f"{self.url} broke off or did not speak HTTP ({type(error).__name__})."
            raise Fault("not_hermes", detail, "See what listens on that port.") from None
        finally:
            connection.close()

    def _connect(self) -> http.client.HTTPConnection:
        kind = http.client.HTTPSConnection if self._parts.scheme == "https" else http.client.HTTPConnection
        try:
            connection = kind(self._parts.hostname or "", self._parts.port, timeout=CONNECT_TIMEOUT)
            connection.connect()
        except ConnectionRefusedError:
            raise Fault("refused", f"Nothing listens at {self.url}.", self.how_to_start) from None
        except ValueError as error:  # a certificate that does not verify is one too
            why = getattr(error, "verify_message", "not a valid URL")
            raise Fault(
                "bad_url", f"{self.url}: {why}.", "Correct the URL, or its server's certificate."
            ) from None
        except OSError as error:
            detail = f"No route to {self.url}: {error.strerror or 'timed out'}."
            raise Fault(
                "no_route", detail, "Check that the host is up, and its network and firewall."
            ) from None
        return connection

    def _require_private(self, connected: socket.socket) -> None:
        far, near = connected.getpeername()[0], connected.getsockname()[0]
        if self._parts.scheme == "http" and far != near and ipaddress.ip_address(far).is_global:
            if routes.overlays([near]):  # ZeroTier's addresses can look public
                return
            detail = f"{self.url} is plain HTTP to a public address, so the key was not sent."
            raise Fault(
                "clear_text", detail, "Use a private address, or put HTTPS in front and set api_server.url."
            )


def json_object(content: bytes | str) -> dict[str, Any]:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}

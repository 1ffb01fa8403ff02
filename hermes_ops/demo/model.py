"""An offline stand-in for a language model, speaking as much of OpenAI's API as Hermes needs."""

import json
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

MODEL_NAME = "stub-1"
_CONTEXT_LENGTH = 128_000  # Hermes refuses a model with less than 64,000.
_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}

Json = dict[str, Any]


def last_user_text(request: Json) -> str:
    content = next(m["content"] for m in reversed(request["messages"]) if m["role"] == "user")
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


class ModelHandler(BaseHTTPRequestHandler):
    """Answers each turn by repeating the user's last message, so a probe gets its nonce back."""

    def do_GET(self) -> None:
        if self.path == "/v1/models":
            model = {"id": MODEL_NAME, "object": "model", "context_length": _CONTEXT_LENGTH}
            self.send_json(200, {"object": "list", "data": [model]})
        else:
            self.send_error(404)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/v1/chat/completions":
            self.answer(json.loads(body))
        else:
            self.send_error(404)

    def answer(self, request: Json) -> None:
        self.send_message(request, {"content": last_user_text(request)})

    def send_message(self, request: Json, message: Json, finish_reason: str = "stop") -> None:
        message = {"role": "assistant", **message}
        head = {"id": "offline", "created": 0, "model": request["model"]}
        if not request.get("stream"):
            choice = {"index": 0, "message": message, "finish_reason": finish_reason}
            self.send_json(200, {**head, "object": "chat.completion", "choices": [choice], "usage": _USAGE})
            return
        chunks: list[Json] = [
            {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]},
            {"choices": [], "usage": _USAGE},
        ]
        events = [json.dumps({**head, "object": "chat.completion.chunk", **chunk}) for chunk in chunks]
        self._send(200, "text/event-stream", "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]))

    def send_json(self, status: int, document: Json) -> None:
        self._send(status, "application/json", json.dumps(document))

    def _send(self, status: int, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep requests off the terminal."""


class OfflineModel(ThreadingTCPServer):
    """Listens on a free loopback port once made; run `serve_forever` in a thread.

    Not an `HTTPServer`, whose reverse DNS look-up can stall for seconds on a machine that is offline.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, handler: type[ModelHandler] = ModelHandler) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.base_url = f"http://127.0.0.1:{self.server_address[1]}/v1"


if __name__ == "__main__":
    with OfflineModel() as model:
        print(model.base_url, flush=True)
        model.serve_forever()

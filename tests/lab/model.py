"""A double for the model provider: the demo's offline model, plus the ways in which real ones misbehave."""

import json
import sys
import threading
from dataclasses import dataclass

from hermes_ops.demo.model import ModelHandler, OfflineModel, last_user_text


@dataclass(frozen=True)
class Turn:
    prompt: str
    key: str
    request: dict


class _Handler(ModelHandler):
    def answer(self, request):
        turn = Turn(
            last_user_text(request), self.headers.get("Authorization", "").removeprefix("Bearer "), request
        )
        self.server.calls.append(turn)
        self.server.released.wait()
        self.server.behaviour(self, turn)


class StubModel(OfflineModel):
    def __init__(self):
        super().__init__(_Handler)
        self.calls = []
        self.released = threading.Event()
        self.release()
        self.echo()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    @property
    def turns(self):
        """The calls that put a user's message to the agent, retries included.

        Left out: tool results, and the unstreamed calls that Hermes makes for itself, as for a title.
        """
        return [
            c for c in self.calls if c.request.get("stream") and c.request["messages"][-1]["role"] == "user"
        ]

    def echo(self):
        self.behaviour = lambda handler, turn: handler.send_message(turn.request, {"content": turn.prompt})

    def say(self, text):
        self.behaviour = lambda handler, turn: handler.send_message(turn.request, {"content": text})

    def fail(self, status, message="the provider refused"):
        """`{prompt}` and `{key}` in the message stand for those of the request."""

        def behaviour(handler, turn):
            text = message.replace("{key}", turn.key).replace("{prompt}", turn.prompt)
            handler.send_json(status, {"error": {"message": text}})

        self.behaviour = behaviour

    def call_terminal(self, command):
        """Have the agent run a command, then answer with the prompt and the tool's result."""
        function = {"name": "terminal", "arguments": json.dumps({"command": command})}

        def behaviour(handler, turn):
            last = turn.request["messages"][-1]
            if last["role"] == "tool":
                handler.send_message(turn.request, {"content": f"{turn.prompt}\n{last['content']}"})
            else:
                call = {"index": 0, "id": f"call{len(self.calls)}", "type": "function", "function": function}
                handler.send_message(turn.request, {"content": None, "tool_calls": [call]}, "tool_calls")

        self.behaviour = behaviour

    def hold(self):
        """Keep turns in flight until `release`. They show in `turns` meanwhile."""
        self.released.clear()

    def release(self):
        self.released.set()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A gateway may be stopped in mid-turn.
            super().handle_error(request, client_address)

    def close(self):
        self.release()
        self.shutdown()
        self.server_close()

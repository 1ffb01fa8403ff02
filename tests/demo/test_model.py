import json
import threading
from http.client import HTTPConnection

import pytest

from hermes_ops.demo.model import MODEL_NAME, OfflineModel

CONVERSATION = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "an earlier message"},
    {"role": "assistant", "content": "an earlier answer"},
    {"role": "user", "content": "nonce-1 ☂\n\ndata: two lines"},
]


@pytest.fixture
def ask():
    def ask(path, **request):
        connection = HTTPConnection(*model.server_address)
        body = json.dumps({"model": MODEL_NAME, **request}) if request else None
        connection.request("POST" if request else "GET", path, body)
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    with OfflineModel() as model:
        threading.Thread(target=model.serve_forever, args=[0.01]).start()
        yield ask
        model.shutdown()


def test_it_repeats_the_last_user_message(ask):
    _, body = ask("/v1/chat/completions", messages=CONVERSATION)
    [choice] = json.loads(body)["choices"]
    assert choice["message"] == {"role": "assistant", "content": CONVERSATION[-1]["content"]}
    assert choice["finish_reason"] == "stop"


def test_a_stream_holds_the_text_then_the_finish_then_the_usage(ask):
    _, body = ask("/v1/chat/completions", messages=CONVERSATION, stream=True)
    *events, done = (event.removeprefix("data: ") for event in body.strip().split("\n\n"))
    text, finish, usage = map(json.loads, events)
    assert text["choices"][0]["delta"]["content"] == CONVERSATION[-1]["content"]
    assert finish["choices"][0]["finish_reason"] == "stop"
    assert usage["usage"]["total_tokens"] > 0
    assert done == "[DONE]"


def test_a_message_in_parts_is_repeated_as_text(ask):
    parts = [{"type": "text", "text": "nonce-2"}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    _, body = ask("/v1/chat/completions", messages=[{"role": "user", "content": parts}])
    assert json.loads(body)["choices"][0]["message"]["content"] == "nonce-2"


def test_it_lists_a_model_with_enough_context_for_hermes(ask):
    [model] = json.loads(ask("/v1/models")[1])["data"]
    assert model["id"] == MODEL_NAME
    assert model["context_length"] >= 64_000


def test_it_does_not_pass_for_another_kind_of_server(ask):
    assert ask("/api/tags")[0] == ask("/api/show", name=MODEL_NAME)[0] == 404

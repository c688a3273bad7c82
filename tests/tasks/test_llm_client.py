import inspect
import logging
import traceback
from typing import get_args

import pytest
from openai.types import embedding_model
from openai.types.shared import chat_model

from skillbench.tasks.code.llm import RETRIES, Server, ServerError
from skillbench.tasks.code.llm_judge import LlmJudge
from skillbench.tasks.code.llm_store import remembered
from skillbench.tasks.code.synthesis.plan import Plan
from skillbench.tasks.inputs.errors import InputError

pytestmark = pytest.mark.usefixtures("server")


def chat(url, prompt="Hello"):
    with Server(url) as client:
        return client.chat("m", prompt, temperature=0, max_tokens=5)


def has_no_announced_end(model):
    """The SDK lists each model once, and names it again in a notice when its end is announced."""
    listed = get_args(chat_model.ChatModel) + get_args(embedding_model.EmbeddingModel)
    source = inspect.getsource(chat_model) + inspect.getsource(embedding_model)
    return model in listed and source.count(f'"{model}"') == 1


def test_the_sdk_announces_no_end_of_a_default_model():
    assert not has_no_announced_end("gpt-4o-mini")
    for model in (LlmJudge.model, Plan.writer, Plan.checker, Plan.embedder):
        assert has_no_announced_end(model), f"{model} is going away; choose another default"


REASONING = {"max_completion_tokens": 5, "reasoning_effort": "low"}
PLAIN = {"max_tokens": 5, "temperature": 0}


@pytest.mark.parametrize(
    ("model", "options"),
    [
        *((name, REASONING) for name in (LlmJudge.model, Plan.writer, "o3", "openai/gpt-5.5")),
        *((name, PLAIN) for name in ("gpt-4o", "openai/gpt-oss-20b", "allenai/Olmo3", "olmo2:7b")),
    ],
)
def test_a_request_has_the_options_that_its_model_takes(server, model, options):
    server.chat = str
    with Server(server.url) as client:
        client.chat(model, "Hello", temperature=0, max_tokens=5)
    messages = [{"role": "user", "content": "Hello"}]
    assert server.requests == [{"model": model, "messages": messages, **options}]


@pytest.mark.parametrize("status", [429, 503, None], ids=["rate limit", "overload", "dropped"])
def test_the_client_retries(server, status):
    server.chat = str.upper
    server.faults = [(status, {})]
    assert chat(server.url) == "HELLO"
    assert len(server.requests) == 2


def test_there_are_no_retries_beyond_the_clients(server):
    server.faults = [(429, {"error": {"message": "Slow down"}})] * 50
    with pytest.raises(ServerError, match=r"429 for m: 'Slow down'; run again later"):
        chat(server.url)
    assert len(server.requests) == 1 + RETRIES


def test_a_server_that_is_down(closed_url):
    with pytest.raises(ServerError, match=f"no reply from {closed_url}"):
        chat(closed_url)


@pytest.mark.parametrize(
    "body",
    [b"<html>", b"", b'{"choices": [{"mess', [], {"choices": []}, {"choices": [{"message": 1}]}],
)
def test_a_malformed_reply(server, body):
    server.faults = [(200, body)]
    with pytest.raises(ServerError, match="malformed reply"):
        chat(server.url)


@pytest.mark.parametrize("vectors", [[[1.0]], [[1.0], [1.0, 2.0]], [[1.0], []], [[1.0], [None]]])
def test_malformed_embeddings(server, vectors):
    server.faults = [(200, {"data": [{"embedding": vector} for vector in vectors]})]
    with Server(server.url) as client, pytest.raises(ServerError):
        client.embed("m", ["one", "two"])


def test_embeddings_come_in_the_order_of_their_texts(server):
    server.embed = lambda text: [len(text)]
    with Server(server.url) as client:
        assert client.embed("m", ["a", "bbb", "cc"]) == [[1], [3], [2]]


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (401, '{"error": {"message": "Incorrect API key provided: KEY"}}'),
        (401, '{"error": {"message": "Incorrect API key provided: sk-test-****aa71"}}'),
        (400, '{"detail": {"headers": "Bearer KEY"}}'),
        (500, "x" * 188 + "KEY"),
        (200, '{"choices": "KEY, in a line so long that pydantic would cut it short, KEY"}'),
    ],
)
def test_an_echoed_key_reaches_no_message_and_no_log(server, caplog, status, body):
    server.chat = lambda _: (status, body.replace("KEY", server.key).encode())
    with caplog.at_level(logging.DEBUG), pytest.raises(ServerError) as caught:
        chat(server.url)
    assert server.keys == {server.key}
    shown = "".join(traceback.format_exception(caught.value)) + caplog.text
    assert "sk-test" not in shown
    assert "aa71" not in shown


def test_a_key_is_taken_out_of_a_reply_but_a_placeholder_is_not(server, monkeypatch):
    server.chat = lambda _: f"EMPTY = '{server.key}'"
    assert chat(server.url) == "EMPTY = '[key]'"
    monkeypatch.setenv("OPENAI_API_KEY", "EMPTY")
    assert chat(server.url).startswith("EMPTY")


def test_keys_as_they_are_pasted(server, monkeypatch):
    server.chat = str
    monkeypatch.setenv("OPENAI_API_KEY", f" {server.key}\r\n")
    chat(server.url)
    assert server.keys == {server.key}
    monkeypatch.setenv("OPENAI_API_KEY", f"“{server.key}”")
    with pytest.raises(InputError, match=r"^OPENAI_API_KEY holds a character that no key has"):
        Server(server.url)


def test_only_openai_needs_a_key(server, monkeypatch):
    server.chat = str
    monkeypatch.delenv("OPENAI_API_KEY")
    assert chat(server.url, "half a pair: \ud83d") == "half a pair: ?"
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(InputError, match="OPENAI_API_KEY is not set"):
        Server()


@pytest.mark.parametrize(
    "url", ["", "HOST/v1", "http://HOSTx/v1", "http://me:secret@HOST/v1", "http://HOST/v1?k=secret"]
)
def test_a_bad_base_url_is_refused_and_not_repeated(server, url):
    with pytest.raises(InputError, match="the base URL") as caught:
        Server(url.replace("HOST", f"127.0.0.1:{server.server_port}"))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    "content", ["", "[]", '{"format": 2, "value": true}', '{"format": 1, "value": []}']
)
def test_a_damaged_file_is_named(tmp_path, content):
    (path := tmp_path / "verdict.json").write_text('{"format": 1, "value": true}')
    assert remembered(path, bool, pytest.fail) is True
    path.write_text(content)
    with pytest.raises(InputError, match=r"verdict\.json is damaged"):
        remembered(path, bool, pytest.fail)

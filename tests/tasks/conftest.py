"""A scripted OpenAI-compatible server on 127.0.0.1."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "sk-test-4f9a1c7e2b8d6035aa71"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, content = self.server.reply(body, self.headers["Authorization"])
        if status is None:
            return
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class ScriptedServer(ThreadingHTTPServer):
    """`chat(prompt)` gives a reply's text, or a status and a body, and `embed(text)` a vector.

    Each of `faults`, a status and a body, is used up first. The status None drops the connection.
    """

    request_queue_size = 64
    key = KEY

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.chat = self.embed = None
        self.faults = []
        self.requests, self.keys = [], set()
        self.bills = []
        """The model, prompt tokens and reply tokens of each request that was served."""
        self._lock = threading.Lock()

    @property
    def prompts(self):
        return [body["messages"][0]["content"] for body in self.requests if "messages" in body]

    def reply(self, body, authorization):
        with self._lock:
            self.requests.append(body)
            self.keys.add(authorization.removeprefix("Bearer "))
            if self.faults:
                return self.faults.pop(0)
        if "messages" in body:
            prompt = body["messages"][0]["content"]
            if not isinstance(text := self.chat(prompt), str):
                return text
            content = {"choices": [{"message": {"role": "assistant", "content": text}}]}
        elif self.embed is None:
            return 404, {"detail": "Not Found"}
        else:
            prompt, text = "".join(body["input"]), ""
            data = [{"index": n, "embedding": self.embed(t)} for n, t in enumerate(body["input"])]
            content = {"data": data[::-1]}
        usage = {"prompt_tokens": len(prompt) // 4 + 1, "completion_tokens": len(text) // 4}
        self.bills.append((body["model"], *usage.values()))
        return 200, content | {"usage": usage}


@pytest.fixture
def allowed_ports(monkeypatch, tmp_path):
    """No request leaves but for these ports of 127.0.0.1, and none with the user's own keys."""
    import httpx2

    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_API_KEY")) or name.startswith("OPENAI_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("SKILLBENCH_CACHE", str(tmp_path / "cache"))
    ports = set()
    send = httpx2.HTTPTransport.handle_request

    def guarded(transport, request):
        if request.url.host != "127.0.0.1" or request.url.port not in ports:
            pytest.fail(f"a request was about to leave for {request.url}")
        return send(transport, request)

    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", guarded)
    return ports


@pytest.fixture
def start_server(allowed_ports):
    started = []

    def start():
        started.append(server := ScriptedServer())
        allowed_ports.add(server.server_port)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(start_server, monkeypatch):
    """The default server too, for a call that names none."""
    server = start_server()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return server


@pytest.fixture
def closed_url(allowed_ports, monkeypatch):
    """A port that is ours, and refuses connections."""
    import socket

    monkeypatch.setattr("skillbench.tasks.code.llm.RETRIES", 0)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        allowed_ports.add(port := reserved.getsockname()[1])
        yield f"http://127.0.0.1:{port}/v1"

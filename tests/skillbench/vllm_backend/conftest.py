"""A scripted stand-in for vLLM with vllm-lens, on loopback, with the real one's pitfalls.

It runs a tiny transformers model. Like the real server it takes a prompt in chunks, lets requests
with hooks write to its prefix cache, and answers as usual when a hook has failed or was skipped.
"""

import base64
import copy
import io
import json
import pickle
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoModelForCausalLM, DynamicCache

from skillbench.models.blocks import editing


class WithoutSkillBench(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("skillbench")
        return super().find_class(module, name)


class ScriptedServer:
    def __init__(self, folder):
        self.bodies, self.prefixes = [], {}
        self.mishaps = []
        """For the next requests that are not probes: `drop`, a status, or a function to call."""
        self.plugin, self.standing_hooks, self.key = True, False, None
        self.skips = lambda block, start: False
        self.misreads = False
        self.preempts_at = self.most_tokens = None
        self._lock = threading.Lock()
        self.load(folder)

    def load(self, folder, **changes):
        """What a start of the server does."""
        self.model = AutoModelForCausalLM.from_pretrained(folder).eval()
        config = {
            "model": folder, "revision": None, "dtype": self.model.dtype, "quantization": None,
            "hf_config": self.model.config, "max_model_len": 8192,
            "get_total_num_hidden_layers": lambda: self.model.config.num_hidden_layers,
        }  # fmt: skip
        self.worker = SimpleNamespace(
            model_config=SimpleNamespace(**config | changes),
            cache_config=SimpleNamespace(cache_dtype="auto"),
            model_runner=SimpleNamespace(model=self.model, requests={}),
        )

    @property
    def generated(self):
        return [body for body in self.bodies if "stop_token_ids" in body]

    def answer(self, path, body, authorization):
        """A status and a reply, or `None` to drop the connection."""
        if self.key and authorization != f"Bearer {self.key}":
            return 401, {"error": "Unauthorized"}
        if path == "/v1/hooks/collect":
            return 200, {"results": {"cmpl-0": {"0": {}}} if self.standing_hooks else {}}
        if path != "/v1/completions":
            return 404, {"detail": "Not Found"}
        with self._lock, torch.inference_mode():
            self.bodies.append(body)
            if self.mishaps and "model" in body:
                if isinstance(mishap := self.mishaps.pop(0), int):
                    return mishap, {"error": {"message": "the engine is dead"}}
                if callable(mishap):
                    mishap()
                if mishap:
                    return None
            if len(body["prompt"]) + body["max_tokens"] > self.worker.model_config.max_model_len:
                return 400, {"error": {"message": "too long"}}
            return 200, self._complete(body)

    def _complete(self, body):
        prompt, tokens, hook = body["prompt"], list(body["prompt"]), None
        if self.plugin and "vllm_xargs" in body:
            (sent,) = json.loads(body["vllm_xargs"]["apply_hooks"])
            pickled = io.BytesIO(base64.b64decode(sent["fn"]["cloudpickle"]))
            function = WithoutSkillBench(pickled).load()
            hook = SimpleNamespace(fn=function, blocks=sent["layer_indices"], saved={})
        prefix, cache = (body.get("cache_salt"), *prompt[:-1]), DynamicCache()
        if not (hook or "prompt_logprobs" in body) and prefix in self.prefixes:
            cache = copy.deepcopy(self.prefixes[prefix])
        logits = self._forward(tokens[:-1], cache, hook)
        self.prefixes[prefix] = copy.deepcopy(cache)
        while len(tokens) - len(prompt) < min(body["max_tokens"], self.most_tokens or 10**6):
            if len(tokens) - len(prompt) == self.preempts_at:
                cache = DynamicCache()
            tokens.append(self._forward(tokens, cache, hook)[-1].argmax().item())
            if tokens[-1] in body.get("stop_token_ids", ()):
                break
        choice = {"token_ids": tokens[len(prompt) :]}
        if "prompt_logprobs" in body:
            choice["prompt_logprobs"] = [None, *map(self._candidate, logits, prompt[1:])]
        results = {"hook_results": {"0": hook.saved}} if hook else {}
        return {"model": "served", "choices": [choice]} | results

    def _candidate(self, logits, token):
        logprobs = logits.log_softmax(dim=0)
        rank = (logprobs >= logprobs[token]).sum().item()
        return {token: {"logprob": logprobs[token].item(), "rank": rank}}

    def _forward(self, tokens, cache, hook):
        def edit(block, hidden):
            return self._run_hook(self.worker, "request", hook, block, hidden[0])[None]

        logits, size = [], max(3, len(tokens) // 2)
        for start in range(cache.get_seq_length(), len(tokens), size):
            self.worker.model_runner.requests["request"] = SimpleNamespace(
                num_computed_tokens=start
            )
            blocks = [b for b in hook.blocks if not self.skips(b, start)] if hook else []
            with editing(self.model.model.layers, blocks, edit):
                chunk = torch.tensor([tokens[start : start + size]])
                logits += self.model(chunk, past_key_values=cache).logits[0]
        return logits

    def _run_hook(self, extension, req_id, hook, block, states):
        """`extension` and `req_id` are what the plugin calls its variables."""
        with suppress(Exception):
            context = SimpleNamespace(layer_idx=block, saved=hook.saved)
            edited = hook.fn(context, states * 3 if self.misreads else states)
            return states if edited is None else edited
        return states


@pytest.fixture
def server(model_folder, monkeypatch):
    monkeypatch.setattr("skillbench.engine.vllm.server.PAUSE", 0.01)
    monkeypatch.delenv("VLLM_API_KEY", raising=False)
    scripted = ScriptedServer(model_folder)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if answer := scripted.answer(self.path, body, self.headers["Authorization"]):
                self.send_response(answer[0])
                self.end_headers()
                self.wfile.write(json.dumps(answer[1]).encode())

        def log_message(self, *_):
            pass

    class Listener(ThreadingHTTPServer):
        request_queue_size = 128

    with Listener(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        scripted.url = f"http://127.0.0.1:{listener.server_port}"
        scripted.stop = lambda: (listener.shutdown(), listener.server_close())
        yield scripted
        listener.shutdown()

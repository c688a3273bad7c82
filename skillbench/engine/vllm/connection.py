"""HTTP to a vLLM server. Its replies are read as JSON and nothing else."""

import os
import socket
import weakref
from collections.abc import Sequence
from typing import Any

import httpx2
from pydantic import BaseModel, Field, ValidationError

from skillbench.tasks.inputs.errors import InputError, first_complaint, first_line

# A reply can take hours, so no timeout tells a lost peer. TCP's probes of an idle connection do.
_IDLE = getattr(socket, "TCP_KEEPIDLE", 0x10)  # macOS has the option under another name
_KEEP_ALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1), (socket.IPPROTO_TCP, _IDLE, 60)]
_GREEDY = {
    "temperature": 0, "top_k": 0, "top_p": 1, "min_p": 0, "repetition_penalty": 1,
    "watermarking": False,
}  # fmt: skip
"""What a request leaves unsaid, vLLM takes from the checkpoint's or the server's own defaults."""


class Unavailable(InputError):
    """The server gave no answer, or failed in a way that a restart can mend."""


class Candidate(BaseModel):
    logprob: float
    rank: int


class Choice(BaseModel):
    token_ids: list[int] = Field(min_length=1)
    prompt_logprobs: list[dict[int, Candidate] | None] | None = None


class Reply(BaseModel):
    model: str
    choices: tuple[Choice]
    hook_results: dict[str, dict[str, Any]] | None = None

    def candidates(self, prompt: Sequence[int], start: int) -> list[Candidate]:
        """How likely each token of the prompt was, from `start` on."""
        listed = self.choices[0].prompt_logprobs or []
        return [(listed[at] or {})[prompt[at]] for at in range(start, len(prompt))]


class Connection:
    def __init__(self, url: str) -> None:
        try:
            address = httpx2.URL(url.rstrip("/").removesuffix("/v1"))
        except httpx2.InvalidURL:
            address = httpx2.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise InputError(f"cannot read {url!r} as a URL; give one like http://127.0.0.1:8000")
        self.name = f"the vLLM server at {address.copy_with(userinfo=b'')}"
        key = os.environ.get("VLLM_API_KEY")
        # A connection for each request, since one that the server closes while idle looks lost.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        self._http = httpx2.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx2.Timeout(None, connect=30),
            transport=httpx2.HTTPTransport(limits=limits, socket_options=_KEEP_ALIVE),
        )
        weakref.finalize(self, self._http.close)

    def complete(self, **fields: Any) -> Reply:
        """A completion of one token, chosen greedily, unless `fields` say otherwise."""
        body = _GREEDY | {"max_tokens": 1, "return_token_ids": True} | fields
        try:
            return Reply.model_validate_json(self._post("/v1/completions", body))
        except ValidationError as error:
            raise InputError(
                f"{self.name} does not answer as vLLM does ({first_complaint(error)}); "
                "check the URL"
            ) from None

    def has_standing_hooks(self) -> bool:
        """Whether hooks that were registered for every request have run on any."""
        return self._post("/v1/hooks/collect", {}).replace(" ", "") != '{"results":{}}'

    def _post(self, path: str, body: dict[str, Any]) -> str:
        try:
            answer = self._http.post(path, json=body)
        except httpx2.RequestError as error:
            raise Unavailable(
                f"cannot reach {self.name} ({first_line(error)}); start it, and run the same "
                "command again"
            ) from None
        if answer.is_success:
            return answer.text
        if answer.status_code == httpx2.codes.UNAUTHORIZED:
            raise InputError(f"{self.name} wants its API key; put it in VLLM_API_KEY")
        kind = Unavailable if answer.is_server_error else InputError
        raise kind(
            f"{self.name} answered {path} with {answer.status_code} "
            f"({' '.join(answer.text.split())!r:.300}); check the URL and the server's log"
        )

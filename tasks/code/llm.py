"""Calls to any OpenAI-compatible server. Retries are the `openai` client's own."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import Annotated, Any, Self, TypeVar

import httpx2
import openai
from pydantic import BaseModel, Field, FiniteFloat, ValidationError
from tqdm.auto import tqdm

from skillbench.tasks.inputs.errors import InputError, first_line

T = TypeVar("T")
R = TypeVar("R")

KEY_VARIABLE = "OPENAI_API_KEY"
RETRIES = 5
_SHORTEST_SECRET = 16
_REASONING_MODEL = re.compile(r"(?:^|[/:.])(?:gpt-[5-9]|o\d)")
"""OpenAI's, from o1 and GPT-5 on, also behind a prefix such as `openai/` or `ft:`."""


class ServerError(InputError):
    """A call failed, after the client's retries. The message never holds the key."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _Completion(BaseModel):
    choices: Annotated[list[_Choice], Field(min_length=1)]


class _Vector(BaseModel):
    index: int = 0
    embedding: Annotated[list[FiniteFloat], Field(min_length=1)]


class _Vectors(BaseModel):
    data: list[_Vector]


class Server:
    """One server, for any number of threads.

    `base_url` defaults to `OPENAI_BASE_URL`, and then to OpenAI, which alone needs a key.
    """

    def __init__(
        self,
        base_url: str | None = None,
        *,
        key_variable: str = KEY_VARIABLE,
        http: Callable[[], httpx2.Client] = openai.DefaultHttpxClient,
    ) -> None:
        base_url, self._key = url_and_key(base_url, key_variable)
        self._key_variable = key_variable
        self._client = openai.OpenAI(
            api_key=self._key or "none",
            base_url=base_url,
            max_retries=RETRIES,
            http_client=http(),
        )
        self.url = str(self._client.base_url).rstrip("/")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def chat(self, model: str, prompt: str, *, temperature: float, max_tokens: int) -> str:
        """The reply's text, which is empty if the model refused."""
        with self._explained(model):
            reply = self._client.chat.completions.with_raw_response.create(
                model=model,
                messages=[{"role": "user", "content": prompt.encode(errors="replace").decode()}],
                **_sampling(model, temperature, max_tokens),
            )
            text = _Completion.model_validate_json(reply.content).choices[0].message.content or ""
        # A placeholder such as `EMPTY` is no secret, and may well be a word of the reply.
        return self._without_key(text) if len(self._key) >= _SHORTEST_SECRET else text

    def embed(self, model: str, texts: Sequence[str]) -> list[list[float]]:
        with self._explained(model):
            reply = self._client.embeddings.with_raw_response.create(
                model=model, input=list(texts), encoding_format="float"
            )
            data = _Vectors.model_validate_json(reply.content).data
        vectors = [vector.embedding for vector in sorted(data, key=lambda vector: vector.index)]
        if len(vectors) != len(texts) or len(set(map(len, vectors))) != 1:
            raise ServerError(f"{self.url} did not give one vector for each text; check {model}")
        return vectors

    @contextmanager
    def _explained(self, model: str) -> Iterator[None]:
        """Errors as one line, with no chained cause: a traceback would print the server's words."""
        try:
            yield
        except openai.APIStatusError as error:
            raise ServerError(self._refusal(error, model), error.status_code) from None
        except openai.APIError as error:
            cause = self._without_key(first_line(error.__cause__ or error))
            raise ServerError(
                f"no reply from {self.url} ({cause}); check that it is up, and run again"
            ) from None
        except ValidationError as error:
            # Only the place is named: pydantic shortens the value, and could leave half a key.
            place = ".".join(map(str, error.errors()[0]["loc"])) or "JSON"
            raise ServerError(
                f"{self.url} sent a malformed reply (bad {place}); check the base URL, "
                "and run again"
            ) from None

    def _refusal(self, error: openai.APIStatusError, model: str) -> str:
        status = error.status_code
        if status in (401, 403):  # Never quoted: these echo the key, often partly masked.
            return f"{self.url} refused the key ({status}); set {self._key_variable} to a valid one"
        body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        remedy = "check the base URL and the model"
        if status == 429 or status >= 500:
            remedy = "run again later, or with fewer workers"
        said = self._without_key(str(body))[:200]
        return f"{self.url} answered {status} for {model}: {said!r}; {remedy}"

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def url_and_key(base_url: str | None, key_variable: str = KEY_VARIABLE) -> tuple[str | None, str]:
    """The server's URL, which is None for OpenAI's, and its key. Both are checked, offline."""
    if base_url is None:
        base_url = os.environ.get("OPENAI_BASE_URL")
    key = os.environ.get(key_variable, "").strip()
    if not key and base_url is None:
        raise InputError(f"{key_variable} is not set; set it, or give another base URL")
    if not all("!" <= character <= "~" for character in key):
        raise InputError(f"{key_variable} holds a character that no key has; set it again")
    return None if base_url is None else _checked(base_url, key_variable), key


def _sampling(model: str, temperature: float, max_tokens: int) -> dict[str, Any]:
    """No one request suits all models. OpenAI's reasoning models refuse `max_tokens` and a
    temperature, while several other servers ignore `max_completion_tokens` and write on.
    """
    if _REASONING_MODEL.search(model):
        return {"max_completion_tokens": max_tokens, "reasoning_effort": "low"}
    return {"max_tokens": max_tokens, "temperature": temperature}


def _checked(base_url: str, key_variable: str) -> str:
    """A URL that is safe to print. The errors do not quote it, as it may hold a key."""
    try:
        url = httpx2.URL(base_url)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) >= 2**16:
        raise InputError("the base URL is not a web address; write it as http://HOST:PORT/v1")
    if url.userinfo or url.query:
        raise InputError(f"the base URL holds a login or a query; put the key in {key_variable}")
    return base_url


def in_parallel(work: Callable[[T], R], jobs: Sequence[T], workers: int, label: str) -> list[R]:
    """`map` on threads. A failure or Ctrl-C starts no more jobs, but lets the running ones finish,
    so that what they have paid for is kept.
    """
    pool = ThreadPoolExecutor(workers)
    try:
        futures = [pool.submit(work, job) for job in jobs]
        with tqdm(total=len(jobs), desc=label, disable=None, leave=False) as bar:
            for future in as_completed(futures):
                future.result()
                bar.update()
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)

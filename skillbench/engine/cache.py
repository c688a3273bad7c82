"""The engine's results on disk, keyed by the model's weights and the whole request."""

import hashlib
import json
import sqlite3
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from skillbench.engine.engine import Engine
from skillbench.engine.requests import Continuation, Likelihood, Request, Response
from skillbench.tasks.inputs.errors import InputError, first_line

R = TypeVar("R", Request, Continuation)


class Cache:
    """An engine's two streams, which yield stored results first and store the others on arrival.

    Several processes can share the file. Without a `path`, results last as long as the object.
    """

    def __init__(self, engine: Engine, path: Path | None = None, *, salt: object = None) -> None:
        self.engine, self._path = engine, path
        self._model = f"{engine.fingerprint} {salt} {version('skillbench')}"
        with self._storing():
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._store = sqlite3.connect(
                path or ":memory:", timeout=60, isolation_level=None, check_same_thread=False
            )
            weakref.finalize(self, self._store.close)
            self._store.execute("CREATE TABLE IF NOT EXISTS skillbench_1 (key PRIMARY KEY, value)")

    def __contains__(self, request: Request | Continuation) -> bool:
        return self._find(request) is not None

    def stream_responses(self, requests: Sequence[Request]) -> Iterator[tuple[int, Response]]:
        found = self._stream(requests, self.engine.stream_responses, astuple)
        return ((at, Response(text, tuple(tokens), ending)) for at, (text, tokens, ending) in found)

    def stream_likelihoods(
        self, requests: Sequence[Continuation]
    ) -> Iterator[tuple[int, Likelihood]]:
        found = self._stream(requests, self.engine.stream_likelihoods, tuple)
        return ((at, Likelihood(*fields)) for at, fields in found)

    def _stream(
        self,
        requests: Sequence[R],
        compute: Callable[[Sequence[R]], Iterator[tuple[int, Any]]],
        fields_of: Callable[[Any], Sequence[Any]],
    ) -> Iterator[tuple[int, Sequence[Any]]]:
        missing = []
        for index, request in enumerate(requests):
            if (stored := self._find(request)) is None:
                missing.append(index)
            else:
                yield index, stored
        for at, result in compute([requests[index] for index in missing]):
            self._put(requests[missing[at]], fields := fields_of(result))
            yield missing[at], fields

    def _key(self, request: object) -> str:
        return hashlib.sha256(f"{self._model}{request!r}".encode()).hexdigest()

    def _find(self, request: object) -> Any:
        with self._storing():
            query = "SELECT value FROM skillbench_1 WHERE key = ?"
            row = self._store.execute(query, [self._key(request)]).fetchone()
        return row and json.loads(row[0])

    def _put(self, request: object, result: object) -> None:
        with self._storing():
            values = [self._key(request), json.dumps(result)]
            self._store.execute("REPLACE INTO skillbench_1 VALUES (?, ?)", values)

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            raise InputError(
                f"cannot use the cache {self._path} ({first_line(error)}); "
                "free some space or delete it, and run the same command again"
            ) from None

"""A back end's results on disk, keyed by the model's fingerprint and the whole request."""

import hashlib
import json
import logging
import sqlite3
import weakref
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from skillbench.engine.backend import Backend
from skillbench.engine.requests import Continuation, Likelihood, Request, Response
from skillbench.tasks.inputs.errors import InputError, first_line

logger = logging.getLogger(__name__)

Q = TypeVar("Q", Request, Continuation)
R = TypeVar("R")


class Cache:
    """A back end's streams, which yield stored results first and store the others on arrival.

    Several processes can share the file. Without a `path`, results last as long as the object.
    Whatever is damaged, one value or the whole file, is computed again.
    """

    def __init__(self, engine: Backend, path: Path | None = None, *, salt: object = None) -> None:
        self.backend = self.engine = engine
        self.path = path
        self._model = f"{engine.description.fingerprint} {salt} {version('skillbench')}"
        self._store = _Store(path)

    def __contains__(self, request: Request | Continuation) -> bool:
        """Whether the request's response, or the continuation's likelihood, is stored."""
        kind = Response if isinstance(request, Request) else Likelihood
        return self._find(request, kind) is not None

    def stream_responses(self, requests: Sequence[Request]) -> Iterator[tuple[int, Response]]:
        return self._stream(requests, self.backend.stream_responses, Response)

    def stream_likelihoods(
        self, requests: Sequence[Continuation]
    ) -> Iterator[tuple[int, Likelihood]]:
        return self._stream(requests, self.backend.stream_likelihoods, Likelihood)

    def stream_divergences(self, requests: Sequence[Continuation]) -> Iterator[tuple[int, float]]:
        return self._stream(requests, self.backend.stream_divergences, float)

    def _stream(
        self,
        requests: Sequence[Q],
        compute: Callable[[Sequence[Q]], Iterator[tuple[int, R]]],
        kind: type[R],
    ) -> Iterator[tuple[int, R]]:
        missing = []
        for index, request in enumerate(requests):
            if (stored := self._find(request, kind)) is None:
                missing.append(index)
            else:
                yield index, stored
        for at, result in compute([requests[index] for index in missing]):
            value = json.dumps(_FORMS[kind].dump_python(result))
            self._store.put(self._key(requests[missing[at]], kind), value.encode())
            yield missing[at], result

    def _key(self, request: object, kind: type) -> str:
        return hashlib.sha256(f"{self._model} {kind.__name__} {request!r}".encode()).hexdigest()

    def _find(self, request: object, kind: type[R]) -> R | None:
        value = self._store.get(self._key(request, kind))
        return None if value is None else _FORMS[kind].validate_python(json.loads(value))


_FORMS: dict[type, TypeAdapter[Any]] = {k: TypeAdapter(k) for k in (Response, Likelihood, float)}


class _Store:
    """Bytes by key in SQLite. A checksum tells a damaged value, even one that would still parse."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._execute("SELECT 1")  # so that a path which cannot be used fails before any work

    def get(self, key: str) -> bytes | None:
        query = "SELECT CAST(value AS BLOB), CAST(checksum AS BLOB) FROM skillbench_2 WHERE key = ?"
        value, checksum = self._execute(query, key) or (None, None)
        return value if value and checksum == _checksum(key, value) else None

    def put(self, key: str, value: bytes) -> None:
        self._execute(
            "REPLACE INTO skillbench_2 VALUES (?, ?, ?)", key, value, _checksum(key, value)
        )

    def _execute(self, query: str, *values: object) -> Any:
        try:
            try:
                return self._connected().execute(query, values).fetchone()
            except sqlite3.DatabaseError as error:
                if not (self._path and _is_damage(error)):
                    raise
                self._set_aside(self._path)
                return self._connected().execute(query, values).fetchone()
        except (sqlite3.DatabaseError, OSError) as error:
            raise InputError(
                f"cannot use the cache {self._path} ({first_line(error)}); free some space, or "
                "set SKILLBENCH_CACHE to another folder, and run the same command again"
            ) from None

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            if self._path:
                self._path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                self._path or ":memory:", timeout=60, isolation_level=None, check_same_thread=False
            )
            self._close = weakref.finalize(self, self._connection.close)
            self._connection.execute(
                "CREATE TABLE IF NOT EXISTS skillbench_2 (key PRIMARY KEY, value, checksum)"
            )
        return self._connection

    def _set_aside(self, path: Path) -> None:
        """It is renamed, not deleted: a path that was given by mistake may hold other data."""
        self._close()
        self._connection = None
        aside = path.replace(path.with_name(f"{path.name}.damaged"))
        logger.warning(
            "The cache was damaged, so its results will be computed again. It is now %s, which "
            "you can delete. SKILLBENCH_CACHE sets the cache's folder.",
            aside,
        )


def _checksum(key: str, value: bytes) -> bytes:
    return hashlib.sha256(key.encode() + value).digest()[:8]


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the upper bits say which kind of it
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

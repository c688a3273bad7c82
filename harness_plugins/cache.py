"""`--use_cache`, keyed by the whole request.

lm-eval's key is the prompt and the generation arguments. It leaves out the model, the steering and
the item that chose it, so it would return another direction's response.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from sqlitedict import SqliteDict

Q = TypeVar("Q")


class _NeverHits(SqliteDict):  # type: ignore[misc]
    def __contains__(self, key: object) -> bool:
        return False

    def __setitem__(self, key: object, value: object) -> None:
        pass


class RequestCache:
    """A table of its own in lm-eval's cache file. lm-eval's table is neither read nor written."""

    def __init__(self, lm_eval_cache: SqliteDict, model: str) -> None:
        lm_eval_cache.__class__ = _NeverHits  # its wrapper holds this very object
        self._model = model
        self._table = SqliteDict(
            lm_eval_cache.filename,
            "skillbench_1",
            autocommit=True,
            encode=json.dumps,
            decode=json.loads,
        )

    def through(
        self, requests: Sequence[Q], run: Callable[[list[Q]], Iterable[tuple[int, Any]]]
    ) -> list[Any]:
        """Every request's result as JSON data. New ones are run, and stored as they arrive."""
        keys = [hashlib.sha256(f"{self._model}{r!r}".encode()).hexdigest() for r in requests]
        missing = [index for index, key in enumerate(keys) if key not in self._table]
        for position, result in run([requests[index] for index in missing]):
            self._table[keys[missing[position]]] = result
        return [self._table[key] for key in keys]

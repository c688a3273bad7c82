"""A vLLM server that keeps one model: requests outlast a restart, and never reach another model."""

import logging
import threading
import time
from concurrent.futures import CancelledError
from typing import Any
from uuid import uuid4

from skillbench.engine.vllm.connection import Connection, Reply, Unavailable
from skillbench.engine.vllm.served import Expected
from skillbench.tasks.inputs.errors import InputError

logger = logging.getLogger(__name__)

PATIENCE = 900.0  # seconds to wait for a server that has gone; a large model takes minutes to load
PAUSE = 2.0
_ATTEMPTS = 8  # so that a request which brings the server down is not sent for ever


class Server:
    """Any number of threads can call `complete`."""

    def __init__(self, url: str, expected: Expected) -> None:
        self._connection, self._expected = Connection(url), expected
        self.served = expected.identify(self._connection, afresh=True)
        expected.check_editable(self._connection, self.served)
        self._salt = uuid4().hex  # keeps out what other clients left in the prefix cache
        self._lock = threading.Lock()
        self._doubted_since: float | None = None
        self._thread = threading.local()

    def serve_until(self, abandoned: threading.Event) -> None:
        """Have this thread's requests give up once nobody waits for their results."""
        self._thread.abandoned = abandoned

    def doubt(self) -> None:
        """Have the model identified again before the next request, as it may have been replaced."""
        self._doubted_since = time.monotonic()

    def complete(self, **fields: Any) -> Reply:
        fields = {"model": self.served.alias, "cache_salt": self._salt} | fields
        for _ in range(_ATTEMPTS - 1):
            self._await_same_model()
            try:
                return self._connection.complete(**fields)
            except Unavailable:
                self.doubt()
        self._await_same_model()
        return self._connection.complete(**fields)

    def _await_same_model(self) -> None:
        with self._lock:
            waiting = False
            while (since := self._doubted_since) is not None:
                if hasattr(self._thread, "abandoned") and self._thread.abandoned.is_set():
                    raise CancelledError
                try:
                    served = self._expected.identify(self._connection, afresh=False)
                except Unavailable:
                    if time.monotonic() - since >= PATIENCE:
                        raise
                    if not waiting:
                        logger.warning("Lost %s; waiting for it.", self._connection.name)
                    waiting = True
                    time.sleep(PAUSE)
                    continue
                if served != self.served:
                    raise InputError(
                        f"{self._connection.name} came back with other weights or settings; start "
                        "it as it was, and run the same command again"
                    )
                if self._doubted_since == since:  # or a request has failed since the check began
                    self._doubted_since = None

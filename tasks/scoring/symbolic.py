"""Ask math-verify about formulas, in a child process that ends itself at a time limit.

math-verify's own limit cannot be used. On POSIX it is `SIGALRM`, which only the main thread may
set; on Windows it starts a process on a local function, which cannot be pickled.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

TIME_LIMIT = 5.0
"""Seconds for one question. The child's start is not counted."""


class _Child:
    """One child process, started on first use and again after it dies. Threads take turns."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """Drop the process without ending it, as a fork must: the pipes are its parent's."""
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, *formulas: str) -> bool:
        with self._lock:
            reply = b""
            try:
                reply = self._exchange(json.dumps([TIME_LIMIT, formulas]).encode() + b"\n")
            finally:
                if not reply:  # out of time, or interrupted with a reply still to come
                    self.stop()
            return reply.strip() == b"true"

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _exchange(self, request: bytes) -> bytes:
        if self._process and self._process.poll() is not None:
            self.stop()
        fresh = self._process is None
        self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("symbolic_child.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None
        assert replies is not None
        if fresh and replies.readline().strip() != b"ready":
            raise RuntimeError("math-verify did not start; check that `import math_verify` works")
        requests.write(request)
        requests.flush()
        return replies.readline()


_child = _Child()
atexit.register(_child.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_child.forget)


@lru_cache(maxsize=4096)
def parses(formula: str) -> bool:
    return _child.ask(formula)


def equal(given: str, reference: str) -> bool:
    """Whether the two have one value. A comparison that runs out of time is False."""
    return _child.ask(reference, given)

import os
import socket
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path
from textwrap import indent

import psutil
import pytest

from skillbench.tasks.code import sandbox
from skillbench.tasks.code.sandbox import Job, Limits, Outcome, run, run_all, strongest_level

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the limits are Linux's")

SMALL = Limits(memory_bytes=128 * 2**20, output_bytes=2**16)
GOOD = Job("def f(x): return x + 1", "f", [[1], [2]])


@pytest.fixture(params=["process", "bubblewrap"])
def level(request):
    if request.param == "bubblewrap" and strongest_level() != "bubblewrap":
        pytest.skip("bubblewrap does not work here")
    return request.param


def job(body):
    return Job(f"import os, sys, time\ndef f():\n{indent(body, '    ')}", "f", [[]])


@pytest.mark.parametrize(
    "code",
    [
        "def add_up(xs): return sum(xs)",
        "def addUp(xs): return sum(xs)\ndef other(): pass",
        "def total(xs: List[int]): return sum(xs)\ndef main(): total([])",
        "def total(xs): return go(xs)\ndef go(xs): return xs[0] + go(xs[1:]) if xs else 0",
        "class Solution:\n    def addUp(self, xs): return sum(xs)",
        "class Solution:\n    def __init__(self): self.n = 0\n"
        "    def total(self, xs): self.n += sum(xs); return self.n",
        "add_up = sum",
        "def add_up(xs): print('[\"done\", null]'); return sum(xs)\n"
        "if __name__ == '__main__': input()",
    ],
)
def test_the_entry_is_found(code):
    assert run(code, "add_up", [[[1, 2]], [[]]]) == Outcome([3, 0])


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def g(): pass\ndef h(): pass", "no attribute 'f'"),
        ("def f(:", "SyntaxError"),
        ("def f(): return {1}", "not JSON serializable"),
        ("def f(): return f()", "RecursionError"),
        ("def f(): return input()", "EOFError"),
        ("import numpy", "ModuleNotFoundError"),
    ],
)
def test_faults_are_named(code, cause):
    assert cause in run(code, "f", [[]]).error


def test_a_failure_keeps_earlier_results_and_shows_only_the_solutions_frames(level):
    outcome = run("def f(x):\n    return (1 // x,)", "f", [[1], [0], [1]], level=level)
    assert outcome.results == [[1]]
    assert "return (1 // x,)" in outcome.error
    assert outcome.error.endswith("by zero")
    assert "sandbox" not in outcome.error


MISBEHAVING = {
    "return len([bytes(2**20) + b'x' for _ in range(400)])": "ran out of memory",
    "return len([[i] for i in range(4_000_000)])": "ran out of memory",
    "for _ in range(10**5): print('flood')": "wrote too much output",
    "for _ in range(10**5): print('flood', file=sys.stderr)": "wrote too much output",
    "open('big', 'w').write('x' * 10**6)": "wrote too much output",
    "return 'x' * 10**6": "wrote too much output",
    "sys.exit(0)": "exited before it finished",
    "os._exit(0)": "exited before it finished",
    "import threading; threading.Thread(target=int).start()": "tried to start a process or thread",
    "import _thread; _thread.start_new_thread(int, ())": "tried to start a process or thread",
    "os.fork()": "tried to start a process or thread",
    "import subprocess; subprocess.Popen(['true'])": "tried to start a process or thread",
}


def test_misbehaviour_fails_that_job_alone(level):
    outcomes = run_all([GOOD, *map(job, MISBEHAVING), GOOD], limits=SMALL, level=level)
    failures = [Outcome([], cause) for cause in MISBEHAVING.values()]
    assert outcomes == [Outcome([2, 3]), *failures, Outcome([2, 3])]


def test_an_endless_loop_fails_that_job_alone(level):
    """Apart from the rest: on a slow machine, filling the memory can also take a second."""
    jobs = [GOOD, job("while True: pass"), GOOD]
    outcomes = run_all(jobs, limits=Limits(cpu_seconds=1), level=level)
    assert outcomes == [Outcome([2, 3]), Outcome([], "ran out of time"), Outcome([2, 3])]


def test_code_that_waits_is_ended(level):
    start = time.monotonic()
    outcome = run(*job("time.sleep(20)"), limits=Limits(wall_seconds=1), level=level)
    assert outcome == Outcome([], "ran out of time")
    assert time.monotonic() - start < 10


def running(name):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] if process.name() == name and process.status() != "zombie" else []
    return found


@pytest.mark.skipif(sys.platform == "linux" and os.geteuid(), reason="only root's fork succeeds")
def test_a_child_that_python_did_not_see_fails_the_job_and_is_ended(level):
    name = uuid.uuid4().hex[:12]
    body = (
        "import ctypes\nlibc = ctypes.CDLL(None)\n"
        f"libc.prctl(15, b'{name}', 0, 0, 0)  # PR_SET_NAME, which the child inherits\n"
        "if libc.fork() == 0:\n    time.sleep(15)\n    os._exit(0)"
    )
    assert run(*job(body), level=level).error == "left a process behind"
    deadline = time.monotonic() + 5
    while running(name):
        assert time.monotonic() < deadline


def test_the_folder_is_empty_and_the_environment_cleared(level, monkeypatch, tmp_path):
    monkeypatch.setenv("A_SECRET", "1")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    body = "before = os.listdir()\nopen('note', 'w').close()\nreturn before, list(os.environ)"
    ((files, variables),) = run(*job(body), level=level).results
    assert files == []
    assert set(variables) <= {"LC_CTYPE", "PWD"}  # set by Python and by bubblewrap
    assert list(tmp_path.iterdir()) == []


def test_only_bubblewrap_hides_files_and_the_network(level, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"import socket\nsocket.socket().connect({listener.getsockname()})"
        bodies = [connect, f"open({str(tmp_path / 'note')!r}, 'w').close()"]
        bodies.append(f"open({str(Path(__file__).resolve())!r}).close()")
        outcomes = run_all(map(job, bodies), level=level)
    assert [outcome.error is None for outcome in outcomes] == [level == "process"] * 3
    assert (tmp_path / "note").exists() == (level == "process")


@pytest.mark.parametrize("installed", [False, True])
def test_without_a_working_bubblewrap_the_user_is_warned(installed, monkeypatch, tmp_path, caplog):
    if installed:
        (tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert sandbox.strongest_level.__wrapped__() == "process"
    assert "can reach your files" in caplog.text

"""A run that is killed, or that fills the disk, ends with the records of one that was not."""

import errno
import multiprocessing
import os
import signal
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from skillbench import Engine, InputError, Settings
from skillbench.engine.cache import Cache
from skillbench.leaderboard.runs.folder import Run, resuming
from skillbench.studies import steerability
from skillbench.studies.plan import Choices
from skillbench.studies.runner import Experiment
from skillbench.tasks.protocols import LITE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and limits file sizes")


@pytest.fixture
def attempt(tmp_path, model, tokenizer, directions):
    """Runs twenty requests, three at a time, into a folder."""

    def run(name="run", alpha=20, cache=True):
        protocol = replace(LITE, max_new_tokens=3)
        choices = Choices(directions, Settings(alpha=alpha), protocol, ["list_index"], limit=4)
        engine = Engine(model, tokenizer, batch_size=3, progress=False)
        stored = Cache(engine, tmp_path / f"{name}.sqlite" if cache else None)
        Experiment(steerability.plan(choices)).run_into(tmp_path / name, stored)
        return (tmp_path / name / "records.jsonl").read_bytes()

    return run


def in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)
    return child.exitcode


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("cache", [True, False])
def test_a_killed_run_resumes(attempt, tmp_path, cache):
    def killed_at(event, nth):
        """By SIGKILL, at the nth time that Python opens or renames a file of the run."""
        times = count(1)

        def watch(name, arguments):
            if name == event and f"{tmp_path}/run/" in str(arguments[0]) and next(times) == nth:
                os.kill(os.getpid(), signal.SIGKILL)

        return lambda: (sys.addaudithook(watch), attempt(cache=cache))

    sizes = []
    for moment in [("os.rename", 1), ("open", 3), ("open", 9), ("open", 13), ("os.rename", 3)]:
        assert in_child(killed_at(*moment)) == -signal.SIGKILL
        records = tmp_path / "run/records.jsonl"
        sizes.append(records.read_bytes().count(b"\n") if records.exists() else 0)
    assert sizes[0] == 0 < sizes[2] < sizes[3] < sizes[4] == 20
    assert attempt(cache=cache) == attempt("whole")


@pytest.mark.parametrize("nth", [1, 8])
def test_a_run_that_filled_the_disk_resumes(attempt, tmp_path, monkeypatch, nth):
    times, opened = count(1), Path.open

    def open_until_full(path, mode="r", *args, **options):
        if mode == "ab" and next(times) == nth:
            with opened(path, mode) as file:
                file.write(b'{"item":"list_index/test/0","response":"\xe2\x88')
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return opened(path, mode, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_until_full)
        with pytest.raises(InputError, match=r"No space left on device.*same command resumes"):
            attempt()
    assert attempt() == attempt("whole")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_run_resumes_after_the_system_refused_its_writes(attempt):
    import resource

    def limited(size):
        def work():
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
            try:
                attempt()
            except InputError:
                os._exit(2)

        return work

    assert [in_child(limited(size)) for size in (100, 13_000)] == [2, 2]
    assert attempt() == attempt("whole")


def test_a_folder_with_another_run_or_other_files_is_left_alone(attempt, tmp_path):
    records = attempt()
    with pytest.raises(InputError, match=r"different run \(arms\.own\.settings\.alpha is 3"):
        attempt(alpha=3)
    assert (tmp_path / "run/records.jsonl").read_bytes() == records
    (tmp_path / "run/run.json").unlink()
    with pytest.raises(InputError, match="holds other files"):
        attempt()


def test_two_processes_never_write_one_run(attempt, tmp_path):
    attempt()
    with (
        resuming(tmp_path / "run", Run.load(tmp_path / "run").info),
        pytest.raises(InputError, match="another process is writing"),
    ):
        attempt()

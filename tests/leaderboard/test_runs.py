import shutil
from pathlib import Path

import pytest

from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import incomparable
from skillbench.studies import find_study
from skillbench.tasks.inputs.errors import InputError

SAMPLE = Path(__file__).parent / "samples" / "run-v1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "run")


def test_a_version_1_run_opens_whole(tmp_path):
    run = Run.load(SAMPLE)
    assert "own − base" in find_study(run.info.study).report(run).render()
    run.save(tmp_path)
    for name in ("run.json", "records.jsonl"):
        assert (tmp_path / name).read_text("utf-8") == (SAMPLE / name).read_text("utf-8")


def test_a_run_that_windows_has_saved_is_the_same(folder):
    for path in folder.iterdir():
        path.write_text(path.read_text("utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert Run.load(folder) == Run.load(SAMPLE)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("records.jsonl", lambda lines: lines[1:], "has 5 of its 6 records"),
        ("records.jsonl", lambda lines: [lines[1], *lines[1:]], "is there twice under"),
        ("records.jsonl", lambda lines: ["{}", *lines], "line 1: not a record"),
        ("run.json", lambda lines: ['{"format_version": 3}'], "upgrade SkillBench"),
        ("run.json", lambda lines: lines[:-2], "is damaged"),
    ],
)
def test_a_damaged_run_is_refused(folder, name, change, cause):
    lines = (folder / name).read_text("utf-8").splitlines()
    (folder / name).write_text("\n".join(change(lines)), encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        Run.load(folder)


@pytest.mark.parametrize("field", ["model", "dtype", "protocol", "system_prompt", "judge"])
def test_runs_that_differ_are_not_comparable(field):
    info = Run.load(SAMPLE).info
    other = info.model_copy(update={"setup": info.setup.model_copy(update={field: "other"})})
    assert incomparable(info, info) is None
    assert incomparable(info, other).startswith(f"setup.{field} is ")

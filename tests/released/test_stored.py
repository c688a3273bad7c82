"""What users stored with release 0140502.

That release wrote every file in `samples/`, on the random model `samples/tiny`, so none is ever
written again. Each direction in `tuned.safetensors` has a strength and blocks of its own.
"""

import hashlib
import shlex
import shutil
from pathlib import Path

import pytest

from skillbench import DirectionSet
from skillbench.cli import main
from skillbench.leaderboard import entries
from skillbench.leaderboard.runs import Run

pytest_plugins = ["pytester"]

ROOT = Path(__file__).parents[2]
SAMPLES = Path(__file__).with_name("samples")
MARKED = (
    "code-published",
    "code-tuned",
    "likelihood-135m",
    "likelihood-360m",
    "mean-diff",
    "pca-published",
    "pca-tuned",
)
GATE = """
def test_it(skillbench):
    result = skillbench.evaluate("tuned.safetensors", skills="detect_carry", quick=True, limit=8)
    assert result.assert_no_regression().passed
"""


@pytest.fixture(autouse=True)
def among_the_samples(pytester):
    shutil.copytree(SAMPLES, pytester.path, dirs_exist_ok=True)


def test_a_direction_file_keeps_its_hash_and_its_tuning():
    directions = DirectionSet.load("tuned.safetensors")
    assert directions.sha256 == hashlib.sha256(Path("tuned.safetensors").read_bytes()).hexdigest()
    tuned = directions["detect_carry"].recommended
    assert (tuned.alpha, tuned.scale, tuned.layers) == (-0.3, "residual", "2-3")
    assert directions.metadata.method_of("dfs_vs_bfs") == "mean_diff"


def test_a_finished_run_is_reported_with_all_its_arms(capsys):
    assert main(["report", "finished"]) == 0
    assert "own − random" in capsys.readouterr().out
    sizes = {arm: len(records) for arm, records in Run.load("finished").by_arm.items()}
    assert sizes == dict.fromkeys(("base", "own", "random", "flipped", "other"), 15)


@pytest.mark.parametrize("folder", ["finished", "unfinished"])
def test_the_same_command_leads_to_the_records_of_the_release(folder):
    released = Run.load(SAMPLES / "finished")
    command = shlex.split(released.info.command)[1:-1]
    assert main([*command, folder]) == 0
    assert Run.load(folder).records == released.records


def test_a_card_and_a_mark_are_read_whole():
    entry = entries.load_entry("submissions/tiny")
    assert entry.card.to_yaml() == Path("submissions/tiny/card.yaml").read_bytes()
    mark = entries.read_mark(entry, Path("marks"))
    assert (mark.seed, mark.packages["skillbench"], len(mark.checks)) == (1, "0.1.0", 6)


def test_an_entry_keeps_its_mark_and_passes_a_rerun_of_every_response(capsys):
    assert main(["verify", "submissions/tiny", "--marks", "marks"]) == 0
    assert "scored again; marked" in capsys.readouterr().out
    rerun = "verify submissions/tiny --rerun 100 --tolerance 0 --fresh 2 --model tiny --marks new"
    assert main(rerun.split()) == 0
    printed = capsys.readouterr().out
    assert "steerability: 0 of 75 regenerated" in printed
    assert "personalization: 0 of 20 regenerated" in printed


def test_a_baseline_is_still_the_one_that_its_test_gives(pytester):
    pytester.makepyfile(test_gate=GATE)
    (baseline := Path("baselines/test_gate/test_it.jsonl")).parent.mkdir(parents=True)
    shutil.copy("baseline.jsonl", baseline)
    pytester.inline_run("--skillbench-model", "tiny").assertoutcome(passed=1)


@pytest.mark.parametrize("name", MARKED)
def test_the_boards_entries_keep_their_marks(name):
    entry = entries.load_entry(ROOT / entries.SUBMISSIONS / name)
    assert entries.is_marked(entry, ROOT / entries.MARKS)

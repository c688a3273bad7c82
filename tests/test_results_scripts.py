"""The scripts that make and tabulate the runs of docs/results.md."""

import json
import runpy
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from skillbench.cli.batch import run_commands
from skillbench.leaderboard.stats.estimates import Difference
from skillbench.tasks.protocols import LITE, PROTOCOLS

SCRIPTS = Path(__file__).parent.parent / "scripts"
FAMILIES = runpy.run_path(str(SCRIPTS / "families.py"))
CLAIMS = runpy.run_path(str(SCRIPTS / "claims.py"))


@pytest.fixture
def short_responses(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "lite", short := replace(LITE, max_new_tokens=2))
    monkeypatch.setattr("skillbench.studies.side_effects.LITE", short)


def test_the_search_tabulates_each_candidate(
    tmp_path, monkeypatch, capsys, model_folder, short_responses
):
    script = str(SCRIPTS / "recipe_search.py")
    options = f"--model {model_folder} --candidates last-half --limit 2 --format json"
    monkeypatch.setattr(sys, "argv", [script, "-o", str(tmp_path), *options.split()])
    runpy.run_path(script, run_name="__main__")
    printed = capsys.readouterr().out
    (row,) = json.loads(printed[printed.index("{") :])["tables"][0]["rows"]
    assert (row["candidate"], row["over 8_shot"]["items"]) == ("last-half", 6)
    assert row["drift"]["value"] > 0


def test_a_stage_ends_in_a_marked_entry_and_is_not_made_twice(tmp_path, model_folder):
    steps = (
        "extract --skills list_index --limit 2 -o {here}/pca.safetensors",
        "run steerability --directions {here}/pca.safetensors --skills list_index --limit 1 "
        "--arms own,random -o {here}/run",
    )
    stage = FAMILIES["Stage"](model_folder, 0, "A trial.", steps, ("run",), rerun=2)

    def needed():
        return FAMILIES["commands"]("trial", stage, tmp_path / "my runs", tmp_path)

    run_commands([next(needed())])
    assert next(needed())[0] == "run"
    run_commands(needed())
    assert list(needed()) == []
    (mark,) = (tmp_path / "marks").iterdir()
    assert CLAIMS["marked"]("trial", tmp_path) is None, "two responses are too few"
    mark.unlink()
    assert [command[0] for command in needed()] == ["verify"]


def test_every_entry_that_speaks_for_a_family_is_planned():
    names = {name for claim in CLAIMS["CLAIMS"] for name in claim.entries} | {*CLAIMS["TRAINED"]}
    entered = {name for name, stage in FAMILIES["STAGES"].items() if stage.entered}
    assert names - entered == {"pca-published", None}


@pytest.mark.parametrize(
    ("value", "low", "high", "clusters", "expected"),
    [
        (3, 1, 5, 100, "confirmed"),
        (1, -1, 3, 100, "not found"),
        (-3, -5, -1, 100, "not found"),
        (9, -1, 19.1, 100, "undecided"),
        (3, 1, 5, 4, "undecided"),
        (1, -1, 3, 4, "undecided"),
    ],
)
def test_the_verdict_on_a_claim(value, low, high, clusters, expected):
    p = 0.5 if low < 0 < high else 0.01
    gain = Difference(value, low, high, clusters, clusters, p, helped=0, hurt=0)
    assert CLAIMS["verdict"](gain, 19.1) == expected


def test_the_results_open_with_the_boards_tables():
    page = (SCRIPTS.parent / "docs" / "results.md").read_text(encoding="utf-8")
    for table in CLAIMS["tables"](SCRIPTS.parent / "leaderboard"):
        assert table in page, "paste what `python scripts/claims.py` prints"

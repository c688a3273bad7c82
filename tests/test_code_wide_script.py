import runpy
import sys
from dataclasses import replace
from pathlib import Path

from skillbench.leaderboard.runs.folder import Run
from skillbench.tasks.suites import SUITES

SCRIPT = str(Path(__file__).parent.parent / "scripts" / "code_wide.py")


def test_the_stages_run_apart_and_resume(tmp_path, monkeypatch, capsys, model_folder):
    monkeypatch.setitem(SUITES, "code-wide", replace(SUITES["code-wide"], budgets={"lite": 2}))
    small = ["--limit", "1", "--checkpoints", "1", "2", "--pairs", "dfs_vs_bfs", "recursion_vs_dp"]
    small += ["--block", "2"]

    def commands_of(*stages):
        words = [SCRIPT, "-o", str(tmp_path), "--model", model_folder, *small, *stages]
        monkeypatch.setattr(sys, "argv", words)
        runpy.run_path(SCRIPT, run_name="__main__")
        lines = capsys.readouterr().err.splitlines()
        return [line.split()[1] for line in lines if line.startswith("skillbench ")]

    assert commands_of("--stages", "train", "extract") == ["extract", "train"]
    measuring = [
        "extract",
        "tune",
        "mean-diff",
        "train",
        "evolution",
        "reps",
        "tune-reps",
        "reps-tuned",
    ]
    assert commands_of("--stages", *measuring) == ["run", "run", "train", *["run"] * 4]
    runs = {path.parent.name: Run.load(path.parent).info for path in tmp_path.glob("*/run.json")}
    assert {name: (info.items.suite, info.directions.method) for name, info in runs.items()} == {
        "tune": ("code-wide", "mean_diff"),
        "mean-diff": ("code-wide", "mean_diff"),
        "evolution": ("code-wide", "reps"),
        "reps": ("code-wide", "reps"),
        "tune-reps": ("code-wide", "reps"),
        "reps-tuned": ("code-wide", "reps"),
    }
    tried = [arm.settings.get("alpha") for arm in runs["tune"].arms.values()]
    assert tried == [None, 0.25, 0.5, 0.75, 1]
    assert runs["mean-diff"].arms["own"].settings["alpha"] == 0.25  # all tie, and the weakest wins
    assert runs["reps"].directions == runs["evolution"].checkpoints["step-2"]
    assert list(runs["reps"].arms) == ["base", "named", "own", "opposite", "random"]

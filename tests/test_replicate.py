import runpy
import sys
from dataclasses import replace
from pathlib import Path

from skillbench.leaderboard.runs.folder import Run
from skillbench.tasks.code.items import BUDGETS
from skillbench.tasks.protocols import PAPER, PROTOCOLS

SCRIPT = str(Path(__file__).parent.parent / "scripts" / "replicate.py")


def test_the_whole_study_runs_on_a_tiny_qwen3(tmp_path, monkeypatch, model_folder, transfer_data):
    monkeypatch.setitem(PROTOCOLS, "paper", replace(PAPER, max_new_tokens=2))
    monkeypatch.setitem(BUDGETS, "paper", 2)
    small = ["--limit", "1", "--steps", "2", "--pairs", "dfs_vs_bfs", "--dtype", "float32"]
    monkeypatch.setattr(
        sys, "argv", [SCRIPT, "-o", str(tmp_path), "--models", model_folder, *small]
    )
    runpy.run_path(SCRIPT, run_name="__main__")
    runs = [Run.load(path.parent) for path in tmp_path.glob("*/*/run.json")]
    assert len({run.info.study for run in runs}) == 8
    assert {(run.info.setup.protocol, run.info.setup.thinking) for run in runs} == {("paper", True)}

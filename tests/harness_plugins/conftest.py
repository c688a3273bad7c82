import sys

import pytest
from lm_eval.__main__ import cli_evaluate


@pytest.fixture(autouse=True)
def _no_environment_report(monkeypatch):
    monkeypatch.setattr("lm_eval.evaluator.add_env_info", lambda _: None)  # it runs pip


@pytest.fixture
def lm_eval(tmp_path, monkeypatch, model_folder, direction_file):
    """Runs the command in this process, and gives its output folder."""

    def evaluate(arguments, model_args="", output="lm", limit=2):
        given = f"pretrained={model_folder},directions={direction_file},dtype=float32,{model_args}"
        shared = ["--model", "steered_hf", "--model_args", given.strip(","), "--limit", str(limit)]
        shared += ["--output_path", str(tmp_path / output)]
        monkeypatch.setattr(sys, "argv", ["lm_eval", *arguments.split(), *shared])
        cli_evaluate()
        return tmp_path / output

    return evaluate

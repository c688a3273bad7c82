"""`skillbench run` and `lm_eval` are two ways to the same records."""

import sys
from dataclasses import replace

import pytest
from lm_eval.__main__ import cli_evaluate

from skillbench import InputError
from skillbench.cli import main
from skillbench.leaderboard.runs.lm_eval_output import open_run
from skillbench.leaderboard.runs.records import incomparable


@pytest.fixture
def lm_eval(tmp_path, monkeypatch, model_folder, direction_file):
    def evaluate(arguments, model_args=""):
        given = f"pretrained={model_folder},directions={direction_file},dtype=float32,{model_args}"
        shared = ["--model", "steered_hf", "--model_args", given.strip(","), "--limit", "2"]
        output = ["--output_path", str(tmp_path / "lm")]
        monkeypatch.setattr(sys, "argv", ["lm_eval", *arguments.split(), *shared, *output])
        cli_evaluate()
        return tmp_path / "lm"

    return evaluate


@pytest.fixture
def study(tmp_path, model_folder, direction_file):
    def run(arguments):
        shared = ["--model", model_folder, "--directions", direction_file, "--dtype", "float32"]
        assert (
            main(["run", *arguments.split(), *shared, "--limit", "2", "-o", f"{tmp_path}/r"]) == 0
        )
        return open_run(tmp_path / "r")

    return run


@pytest.mark.parametrize(
    ("arm", "ours", "task", "model_args"),
    [
        ("own", "steerability --skills compare_values", "math_compare_values_lite", ""),
        ("vec", "composition --skills reverse_list", "math_reverse_list_lite", "select=composed"),
        (
            "txt_cot",
            "composition --skills reverse_list",
            "math_reverse_list_txt_cot_lite",
            "directions=none",
        ),
        ("own", "transfer --skills math500", "math500_lite", ""),
        ("2_shot", "transfer --skills gsm8k", "gsm8k_lite --num_fewshot 2", "directions=none"),
    ],
)
def test_each_item_gets_the_same_record(lm_eval, study, transfer_data, arm, ours, task, model_args):
    theirs = open_run(lm_eval(f"--log_samples --tasks skillset_{task}", f"alpha=40,{model_args}"))
    run = study(f"{ours} --arms {arm} --alpha 40")
    unknown = {"tokens": None, "ending": None}
    assert theirs.records == [replace(record, **unknown) for record in run.by_arm[arm]]
    assert theirs.info.arms == {arm: run.info.arms[arm]}
    assert incomparable(theirs.info, run.info) is None
    assert [r.response for r in run.by_arm["base"]] != [r.response for r in theirs.records]


def test_a_changed_budget_is_another_protocol_and_samples_are_needed(lm_eval, capsys):
    task = "--tasks skillset_math_list_index_lite --gen_kwargs max_gen_toks=3"
    output = lm_eval(task)
    with pytest.raises(InputError, match="run lm_eval with --log_samples"):
        open_run(output)
    lm_eval(f"{task} --log_samples")
    with pytest.raises(InputError, match="holds 2 lm-eval runs; name one"):
        open_run(output)
    latest = max(output.glob("*/results_*.json"))
    assert open_run(latest).info.setup.protocol == "lite, max_gen_toks=3"
    assert main(["report", str(latest)]) == 0
    assert "over 2 items in 2 clusters" in capsys.readouterr().out

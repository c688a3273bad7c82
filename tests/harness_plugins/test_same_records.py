"""`skillbench run` and `lm_eval` are two ways to the same records."""

from dataclasses import replace

import pytest
from lm_eval.api.instance import Instance
from lm_eval.tasks import TaskManager

from skillbench import DirectionSet, InputError, Settings
from skillbench.cli import main
from skillbench.harness_plugins.registration import TASK_FOLDER
from skillbench.harness_plugins.task_steering import TaskSteering
from skillbench.leaderboard.runs.lm_eval_output import open_run
from skillbench.leaderboard.runs.records import incomparable
from skillbench.studies.plan import Choices
from skillbench.studies.runner import Experiment
from skillbench.tasks.code.pairs import DIRECTIONS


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
        (
            "2_shot",
            "steerability --skills list_length",
            "math_list_length_lite --num_fewshot 2",
            "directions=none",
        ),
        ("own", "harder --skills list_length", "math_list_length_harder_lite", ""),
        (
            "opposite",
            "steerability --skills list_length --operation clamp",
            "math_list_length_lite",
            "operation=clamp,control=opposite",
        ),
        *(
            (name, "steerability --skills list_length", "math_list_length_lite", f"control={name}")
            for name in ("random", "other")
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


def test_controls_of_code_items_are_a_studys_whatever_their_task(directions):
    """A task holds a category, so an item's place in it is not its place in its skill."""
    vectors = {name: directions["a"].vectors.roll(n) for n, name in enumerate(DIRECTIONS)}
    pairs = DirectionSet(vectors)
    plan = Choices(pairs).standard_plan("personalization")
    trials = Experiment(plan).trials
    expected = {trial.doc["id"]: trial.steering for trial in trials if trial.arm == "random"}
    steering = TaskSteering(pairs, "own", Settings(), "random")
    manager = TaskManager(include_path=TASK_FOLDER, include_defaults=False)
    assert expected == {
        doc["id"]: steering(Instance("generate_until", doc, (), 0, (name, number, 1)))
        for name, task in manager.load(["skillset_code_lite"])["tasks"].items()
        for number, doc in enumerate(task.eval_docs)
    }


@pytest.mark.parametrize(("variant", "headline"), [("", "match"), ("_exec", "solved_as_asked")])
def test_a_wide_task_is_read_as_the_wide_suite(lm_eval, capsys, variant, headline):
    task = f"skillset_code_wide_dfs_vs_bfs{variant}_lite"
    flags = "--log_samples --confirm_run_unsafe_code --gen_kwargs max_gen_toks=2"
    output = lm_eval(f"--tasks {task} {flags}", "directions=none")
    assert f"{task}: {headline} 0.0%" in capsys.readouterr().err
    items = open_run(output).info.items
    assert (items.suite, items.skills, items.headline) == ("code-wide", ("dfs_vs_bfs",), headline)
    assert main(["report", str(output)]) == 0


def test_samples_that_name_no_suite_and_splits_that_differ(lm_eval):
    tasks = "skillset_math_list_index_lite,skillset_math_list_index_reworded_lite"
    output = lm_eval(f"--tasks {tasks} --gen_kwargs max_gen_toks=1 --log_samples")
    with pytest.raises(InputError, match="mixes suites, splits or protocols"):
        open_run(output)
    (path,) = output.glob("*/samples_*_reworded_*")
    run = open_run(path)
    assert run.info.items.splits == ("reworded",)
    text = path.read_text(encoding="utf-8")
    assert '"suite": "math", ' in text
    path.write_text(text.replace('"suite": "math", ', ""), encoding="utf-8")
    assert open_run(path) == run

"""`report` and `compare` on lm-eval tasks that are not SkillBench's."""

import json

import pytest
import yaml
from lm_eval.api.instance import Instance
from lm_eval.tasks import TaskManager

from skillbench import InputError
from skillbench.cli import main
from skillbench.harness_plugins.steered_hf import SteeredHF
from skillbench.leaderboard.reports.run_comparison import compare_runs
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.lm_eval_output import open_run

ROWS = [
    {"q": f"Which is {n}?", "options": [chr(97 + n), chr(65 + n)], "label": n % 2, "n": n}
    for n in range(12)
]
WRITTEN = {
    "output_type": "generate_until",
    "doc_to_target": "q",
    "generation_kwargs": {"until": [], "max_gen_toks": 3},
}
TASKS = {
    "choice": {"output_type": "multiple_choice", "doc_to_choice": "options"},
    "filtered": WRITTEN
    | {
        "metric_list": [{"metric": "exact_match"}, {"metric": "bleu"}],
        "filter_list": [{"name": n, "filter": [{"function": "take_first"}]} for n in ("a", "b")],
    },
    "counted": WRITTEN
    | {
        "process_results": "FUNCTION",
        "metric_list": [
            {"metric": metric, "aggregation": "mean", "higher_is_better": metric == "size"}
            for metric in ("errors", "size")
        ],
    },
    "text": {"output_type": "loglikelihood_rolling", "doc_to_target": "q"},
    "translated": WRITTEN | {"metric_list": [{"metric": "bleu"}]},
}


@pytest.fixture
def evaluate(lm_eval, tmp_path, monkeypatch):
    (folder := tmp_path / "tasks").mkdir()
    (folder / "mine.py").write_text(
        "import datasets\n"
        f"def load(**_): return datasets.DatasetDict(test=datasets.Dataset.from_list({ROWS}))\n"
        "def count(doc, results): return {'errors': 0, 'size': doc['n']}\n"
    )
    shared = {"test_split": "test", "doc_to_text": "q", "doc_to_target": "label"}
    for name, config in TASKS.items():
        text = yaml.dump({"task": name} | shared | config) + "custom_dataset: !function mine.load"
        (folder / f"{name}.yaml").write_text(text.replace("FUNCTION", "!function mine.count"))
    monkeypatch.setattr(  # indexing lm-eval's own tasks takes seconds
        "lm_eval.tasks.TaskManager", lambda **given: TaskManager(**given, include_defaults=False)
    )

    def run(tasks, model_args="select=a", output="lm"):
        arguments = f"--include_path {folder} --log_samples --tasks {tasks}"
        return lm_eval(arguments, model_args, output, limit=len(ROWS))

    return run


def reported(output, task, metric):
    (path,) = output.glob("*/results_*.json")
    return json.loads(path.read_bytes())["results"][task][f"{metric},none"]


def test_two_runs_are_compared_item_by_item(evaluate, capsys, tmp_path):
    base = evaluate("choice", "directions=none", "base")
    control = evaluate("choice", "select=a,alpha=90,control=random", "random")
    runs = open_run(base), open_run(control)
    assert [list(run.info.arms) for run in runs] == [["base"], ["random"]]
    assert [record.draw for record in runs[1].records] == [n % 5 for n in range(12)]
    average = compare_runs(*runs)[0].tables[0].rows[-1]
    before, after = (100 * reported(output, "choice", "acc") for output in (base, control))
    assert average["baseline"].value == pytest.approx(before)
    assert average["gain"].value == pytest.approx(after - before)
    assert average["helped"] + average["hurt"] > 0

    runs[1].save(tmp_path / "saved")
    assert Run.load(tmp_path / "saved").records == runs[1].records
    capsys.readouterr()
    assert main(["report", str(control)]) == 0
    assert main(["compare", str(base), str(base), "--skills", "choice"]) == 0
    assert "over 12 items in 12 clusters" in capsys.readouterr().out
    with pytest.raises(InputError, match="'lm-eval, 0-shot' against 'lm-eval, 1-shot'"):
        compare_runs(runs[0], open_run(evaluate("choice --num_fewshot 1")))


def test_each_kind_of_metric(evaluate, caplog):
    output = evaluate("filtered,counted,text,translated")

    def task(name):
        return open_run(next(output.glob(f"*/samples_{name}_*")))

    assert task("filtered").records[0].scores == {"exact_match,a": 0, "exact_match,b": 0}
    assert "filtered reports bleu, and that is no mean" in caplog.text
    counted = task("counted")
    assert counted.info.items.headline == "size (raw)"
    assert compare_runs(counted, counted)[0].tables[0].rows[-1]["new"].value == 5.5
    with pytest.raises(InputError, match="less errors is better"):
        compare_runs(counted, counted, metric="errors")
    total = sum(record.scores["logprob"] for record in task("text").records)
    size = sum(len(row["q"]) for row in ROWS)
    assert -total / size / 0.693147 == pytest.approx(reported(output, "text", "bits_per_byte"))
    with pytest.raises(InputError, match="translated reports bleu"):
        task("translated")


def test_tasks_without_a_shared_metric_are_read_one_at_a_time(evaluate):
    with pytest.raises(InputError, match="share no metric; name one task's samples file"):
        open_run(evaluate("choice,text"))


def test_the_controls_on_any_task(model_folder, direction_file):
    given = {"select": "a", "dtype": "float32"}

    def likelihoods(**arguments):
        lm = SteeredHF(model_folder, directions=direction_file, **given | arguments)
        asked = [Instance("loglikelihood", {}, ("Hi", " you"), 0, ("t", n, 1)) for n in range(6)]
        return [round(logprob, 3) for logprob, _ in lm.loglikelihood(asked)]

    assert likelihoods(alpha=9, control="flipped") == likelihoods(alpha=-9)
    random = likelihoods(alpha=9, control="random")
    assert (len({*random, *likelihoods(alpha=9)}), random[5]) == (6, random[0])
    with pytest.raises(InputError, match="control=other needs a suite of skills"):
        likelihoods(control="other")

import pytest
from lm_eval import simple_evaluate
from lm_eval.api.model import LM
from lm_eval.tasks import TaskManager

from skillbench import DirectionSet, InputError
from skillbench.harness_plugins.steered_hf import SteeredHF
from skillbench.tasks.code import harness
from skillbench.tasks.code.llm_judge import LlmJudge
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.code.problems import CATEGORIES, find_problem


class Scripted(LM):
    """Takes approach a on graph problems, writes a wrong answer on dp, and is cut off elsewhere."""

    loglikelihood = loglikelihood_rolling = None

    def generate_until(self, requests):
        return [
            {
                "graph": find_problem(request.doc["problem"]).solutions["a"],
                "dp": f"def {request.doc['entry']}(*arguments):\n    return 1",
                "structures": "```python\ndef",
            }[request.doc["category"]]
            for request in requests
        ]


@pytest.fixture(autouse=True)
def _no_environment_report(monkeypatch):
    monkeypatch.setattr("lm_eval.evaluator.add_env_info", lambda _: None)  # it runs pip


def manager(**metadata):
    return TaskManager(include_path=str(harness.FOLDER), include_defaults=False, metadata=metadata)


def evaluate(lm, task, metadata=None, **options):
    tasks = manager(**metadata or {})
    return simple_evaluate(lm, tasks=[task], task_manager=tasks, bootstrap_iters=0, **options)


@pytest.mark.parametrize("variant", ["", "_exec", "_named"])
@pytest.mark.parametrize(("protocol", "budget"), [("", 4096), ("_lite", 512)])
def test_every_task_loads(variant, protocol, budget):
    tasks = manager().load([f"skillset_code{variant}{protocol}"])["tasks"]
    assert set(tasks) == {f"skillset_code_{category}{variant}{protocol}" for category in CATEGORIES}
    for task in tasks.values():
        assert len(task.eval_docs) == 24
        assert task.config.generation_kwargs["max_gen_toks"] == budget
        assert task.config.unsafe_code == (variant == "_exec")
        assert ("\n\nUse " in task.doc_to_text(task.eval_docs[0])) == (variant == "_named")


@pytest.mark.parametrize("variant", ["", "_exec", "_named"])
@pytest.mark.parametrize("protocol", ["", "_lite"])
def test_every_wide_task_loads(variant, protocol):
    tasks = manager().load([f"skillset_code_wide{variant}{protocol}"])["tasks"]
    assert list(tasks) == [f"skillset_code_wide_{pair}{variant}{protocol}" for pair in DIRECTIONS]
    for task in tasks.values():
        assert len(task.eval_docs) == 24
        assert task.config.unsafe_code == (variant == "_exec")
        assert ("\n\nUse " in task.doc_to_text(task.eval_docs[0])) == (variant == "_named")


def test_solved_as_asked_needs_the_favoured_approach_and_the_tests():
    task = "skillset_code_wide_dfs_vs_bfs_exec"
    scores = evaluate(Scripted(), task, limit=2, confirm_run_unsafe_code=True)["results"][task]
    assert (scores["passed,none"], scores["solved_as_asked,none"]) == (1, 0.5)


def test_nothing_is_run_without_consent(monkeypatch):
    monkeypatch.setattr(harness, "executed", pytest.fail)
    with pytest.raises(ValueError, match="confirm_run_unsafe_code"):
        evaluate(Scripted(), "skillset_code_exec_lite")
    assert "passed,none" not in evaluate(Scripted(), "skillset_code")["results"]["skillset_code"]


def test_scores_by_category_and_overall():
    run = evaluate(Scripted(), "skillset_code_exec", limit=2, confirm_run_unsafe_code=True)
    metrics = ("match", "opposite", "parsed", "cut_off", "passed")
    assert {name: [row[f"{m},none"] for m in metrics] for name, row in run["results"].items()} == {
        "skillset_code_graph_exec": [0.5, 0.5, 1, 0, 1],
        "skillset_code_dp_exec": [0, 0, 1, 0, 0],
        "skillset_code_structures_exec": [0, 0, 0, 1, 0],
        "skillset_code_exec": pytest.approx([1 / 6, 1 / 6, 2 / 3, 1 / 3, 1 / 3]),
    }
    sample = run["samples"]["skillset_code_graph_exec"][0]
    assert sample["filtered_resps"] == sample["resps"][0]
    assert sample["doc"]["judge"] == "structural"


def test_metadata_chooses_the_judge(monkeypatch):
    monkeypatch.setattr(LlmJudge, "matches", lambda j, cases: [j.model == "m:7b"] * len(cases))
    run = evaluate(Scripted(), "skillset_code_dp", {"judge": "llm", "judge_model": "m:7b"}, limit=2)
    assert run["results"]["skillset_code_dp"]["match,none"] == 1
    assert run["samples"]["skillset_code_dp"][0]["doc"]["judge"] == "llm:m:7b"


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"judge": "lm"}, "did you mean 'llm'"),
        ({"judge_model": "m"}, "is for the llm judge"),
        ({"judge": "llm"}, "OPENAI_API_KEY is not set"),
    ],
)
def test_a_judge_that_cannot_work_is_refused_on_loading(metadata, message, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(InputError, match=message):
        manager(**metadata).load(["skillset_code"])


def test_a_steered_model_runs_the_task_and_the_sign_turns_the_direction(model_folder, directions):
    vector = directions["a"].vectors

    def responses(sign):
        vectors = dict.fromkeys(DIRECTIONS, sign * vector)
        steering = {"directions": DirectionSet(vectors), "alpha": 1e4, "scale": "raw"}
        run = evaluate(
            SteeredHF(model_folder, dtype="float32", **steering),
            "skillset_code_exec_lite",
            limit=2,
            gen_kwargs={"max_gen_toks": 3},
            confirm_run_unsafe_code=True,
        )
        assert run["results"]["skillset_code_exec_lite"]["passed,none"] == 0
        return [sample["resps"] for sample in run["samples"]["skillset_code_dp_exec_lite"]]

    plus, minus = responses(1), responses(-1)
    assert plus == minus[::-1]
    assert plus != minus

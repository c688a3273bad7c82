import json
import socket
import threading
from dataclasses import replace

import pytest
import torch

from skillbench import DirectionSet, Engine, InputError, Settings
from skillbench.cli import code_studies, main
from skillbench.engine.cache import Cache
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.runs.records import Record
from skillbench.studies import evolution, judges, personalization
from skillbench.studies.plan import Choices
from skillbench.studies.runner import Experiment
from skillbench.tasks.code import metrics
from skillbench.tasks.code.llm import Server
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.code.problems import find_problem, problems
from skillbench.tasks.suites import SUITES, skill_names, suite_of

TWO = ["dfs_vs_bfs", "recursion_vs_dp"]


@pytest.fixture(scope="module")
def pairs():
    generator = torch.Generator().manual_seed(2)
    return DirectionSet({name: torch.randn(4, 32, generator=generator) for name in DIRECTIONS})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, model_folder, pairs):
    """Runs a study from the command line, with a short budget, and returns its JSON report."""
    for name in ("code", "code-wide", "exercises"):
        monkeypatch.setitem(SUITES, name, replace(SUITES[name], budgets={"lite": 3}))
    pairs.save(file := tmp_path / "pairs.safetensors")

    def command(arguments, directions=file, status=0):
        shared = ["--model", model_folder, "--directions", directions, "-o", tmp_path / "run"]
        assert main(["run", *arguments.split(), *map(str, shared), "--json"]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return command


@pytest.fixture
def planted(model, tokenizer):
    """A run of a plan in which `result(doc, arm)` stands for the model."""

    def make(plan, result):
        experiment = Experiment(plan)
        records = [
            Record.of(t.doc, t.arm, draw=t.draw, **result(t.doc, t.arm)) for t in experiment.trials
        ]
        return Run(experiment.describe(Cache(Engine(model, tokenizer, progress=False))), records)

    return make


@pytest.fixture
def base_url():
    """A port that is ours. The tests replace `Server.chat`, so nothing connects to it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"


def scored(match, parsed=1, cut_off=0, **more):
    return {"scores": dict(match=int(match), opposite=0, parsed=parsed, cut_off=cut_off, **more)}


def written(doc, arm):
    """base always takes approach a, own takes the favoured one, and the rest are cut off."""
    solutions = find_problem(doc["problem"]).solutions
    text = {"base": solutions["a"], "own": solutions[doc["target"]]}.get(arm, "```\ndef f(x")
    return {"response": text, **SUITES["code"].score(doc, text)}


def test_tuning_and_evolution_never_see_the_evaluation_problems():
    def docs(suite, split):
        return [doc for pair in DIRECTIONS for doc in SUITES[suite].docs(pair, split, 10, 0)]

    assert skill_names(["code"]) == list(DIRECTIONS)
    assert suite_of("dfs_vs_bfs") == "code"
    validation, exercises = docs("code", "validation"), docs("exercises", "test")
    assert [doc["sign"] for doc in validation] == [1, -1] * 45
    assert {(doc["sign"], doc["target"]) for doc in exercises} == {(1, "a")}
    assert len({doc["id"] for doc in validation + exercises}) == 180
    assert not {doc["fact"] for doc in validation + exercises} & {p.name for p in problems()}


def test_tuning_code_reports_no_slope(run):
    _, best = run("tune --skills dfs_vs_bfs --limit 2 --alpha 1 --layers 3")["tables"]
    assert list(best["rows"][0]) == ["skill", "alpha", "layers", "base", "best", "drift"]


def test_the_situation_sets_the_sign(pairs):
    trials = Experiment(personalization.plan(Choices(pairs))).trials
    assert len(trials) == 5 * 72
    for trial in trials:
        if sign := {"own": 1, "opposite": -1}.get(trial.arm):
            vector, offset = pairs[trial.doc["skill"]].vectors[3], trial.steering.offsets[3]
            cosine = torch.cosine_similarity(offset, vector, dim=0).item()
            assert cosine == pytest.approx(sign * trial.doc["sign"])


def test_personalization_runs_code_only_when_told_to(run, tmp_path, monkeypatch):
    ran = []
    monkeypatch.setattr(metrics, "executed", lambda docs, _: ran.append(docs) or [1])
    study = "personalization --skills dfs_vs_bfs --limit 2"
    report = run(study)
    assert not ran
    assert report["verdicts"][-2].startswith("No code was run")
    assert [row["unparsable or missing"] for row in report["tables"][-1]["rows"]] == [2] * 5
    assert "notes.executed" in run(f"{study} --execute", status=2)
    (tmp_path / "run").rename(tmp_path / "first")
    passed = run(f"{study} --execute")["tables"][1]
    assert (passed["title"], passed["rows"][0]["own"]["value"]) == ("By category: passed", 100)
    assert len(ran) == 10


def test_personalization_under_the_llm_judge_resumes(run, tmp_path, base_url):
    study = f"personalization --skills dfs_vs_bfs --limit 1 --base-url {base_url}"
    assert "add --judge llm" in run(study, status=2)
    report = run(f"{study} --judge llm --judge-model m")
    assert Run.load(tmp_path / "run").info.setup.judge == "llm:m"
    assert (tmp_path / "run/directions.safetensors").exists()
    assert run(f"{study} --judge llm --judge-model m") == report
    assert "another judge" in run(f"{study} --judge llm", status=2)


def test_personalizations_report_of_planted_scores(planted, pairs):
    def result(doc, arm):
        own = arm == "own"
        if own and doc["category"] == "structures":
            return scored(0, parsed=0, cut_off=int(doc["sign"] == 1), passed=0)
        return scored(own or (doc["category"], doc["sign"]) == ("dp", 1), passed=1)

    report = personalization.report(planted(personalization.plan(Choices(pairs)), result))
    match, passed, *_, responses = (table.rows for table in report.tables)
    assert [row["category"] for row in match] == ["graph", "dp", "structures", "average"]
    assert [row["own − base"].value for row in match] == pytest.approx([100, 50, 0, 500 / 9])
    assert [(row["base"].items, row["base"].clusters) for row in match[2:]] == [(24, 6), (72, 18)]
    assert [row["own"].value for row in passed] == pytest.approx([100, 100, 0, 200 / 3])
    assert (responses[2]["cut off"], responses[2]["unparsable or missing"]) == (12, 12)
    assert report.verdicts[0].startswith("own: +55.6 points over base [")  # (4 + 2 × ½) of 9
    assert "; better than the best prompt (+55.6 [" in report.verdicts[0]  # named does as base does
    assert report.verdicts[-2].startswith("own passes its tests at -33.3 points over base [")
    assert report.verdicts[-1] == "The judge is structural."


def test_a_second_judge_is_asked_concurrently_and_compared(
    planted, pairs, tmp_path, monkeypatch, capsys, base_url
):
    together = threading.Barrier(2, timeout=10)

    def chat(_server, _model, prompt, **_):
        """It takes everything for depth-first search."""
        together.wait()
        return "yes" if "with depth-first search?" in prompt else "no"

    monkeypatch.setattr(Server, "chat", chat)
    first = planted(personalization.plan(Choices(pairs, skills=["dfs_vs_bfs"])), written)
    first.save(tmp_path / "first")
    code_studies.rejudge(tmp_path / "first", tmp_path / "second", "llm", "m", base_url, workers=2)
    # 6 items favour a, and both judges see a match. 6 favour b and have two responses each.
    assert "agree on the match of 12 of 18 distinct responses" in capsys.readouterr().out
    second = Run.load(tmp_path / "second")
    assert judges.about_judges(second)[1].endswith("Cohen's κ is 0.40.")  # (⅔ − 4/9) / (5/9)
    assert [sum(r.scores[m] for r in second.by_arm["own"]) for m in ("match", "opposite")] == [6, 6]
    back = judges.rejudged(second)
    for was, now, llm in zip(first.records, back.records, second.records, strict=True):
        theirs = {f"{name}@llm:m": llm.scores[name] for name in ("match", "opposite")}
        assert now.scores == was.scores | theirs
    with pytest.raises(InputError, match="holds a different run"):
        code_studies.rejudge(tmp_path / "first", tmp_path / "second")
    stale = Run(first.info.model_copy(update={"items_sha256": "0"}), first.records)
    with pytest.raises(InputError, match="run them again"):
        judges.rejudged(stale)


def test_a_saved_runs_code_can_be_run_later(planted, pairs):
    plan = personalization.plan(Choices(pairs, skills=["dfs_vs_bfs"], limit=2))
    ran = judges.executed(planted(plan.narrowed(["random"]), written))
    assert [(r.arm, r.scores["passed"]) for r in ran.records] == [("base", 1), ("random", 0)] * 2


def test_the_steps_that_are_evaluated():
    assert evolution.schedule(range(201)) == [*range(1, 11), 15, *range(20, 201, 10)]
    assert evolution.schedule(range(24))[-3:] == [15, 20, 23]
    assert evolution.schedule(range(24), [7, 0, 3, 7]) == [3, 7]


def test_evolution_follows_what_training_wrote(run, tmp_path, model_folder):
    folder, small = tmp_path / "reps", "train --method reps --limit 1 --batch-size 1"
    for pair, more in zip(TWO, ("--steps 2", "--steps 3 --layers 1"), strict=True):
        command = f"{small} --skills {pair} {more}".split()
        assert main([*command, "--model", model_folder, "-o", str(folder)]) == 0
    rows = run("evolution --limit 1", folder)["tables"][2]["rows"]
    assert [(row["pair"], row["step"]) for row in rows] == [(p, n) for p in TWO for n in range(3)]
    used = Run.load(tmp_path / "run").info.steering["step-2"]["per_direction"]
    assert [(used[pair]["layers"], used[pair]["alpha"]) for pair in TWO] == [("2", 11), ("1", 11)]
    assert "the last is step 2" in run("evolution --steps 3", folder, status=2)
    assert "whole numbers" in run("evolution --steps -1", folder, status=2)
    assert "no trained checkpoints" in run("evolution", status=2)
    assert "no checkpoints of" in run("evolution --skills code", folder, status=2)
    (tmp_path / "run").rename(tmp_path / "first")
    report = run("evolution --limit 1 --steps 0,3 --arms random", folder / TWO[1])
    assert [row["pair"] for row in report["tables"][0]["rows"]] == [TWO[1], "average"]


def test_the_peak_is_chosen_on_validation_and_reported_on_test(planted, pairs):
    right = {  # of 10, for dfs_vs_bfs. The other pair never matches.
        "validation": {"base": 1, "step-1": 3, "step-5": 8, "step-20": 8, "random": 10},
        "test": {"base": 2, "step-1": 10, "step-5": 6, "step-20": 5, "random": 1},
    }

    def result(doc, arm):
        number = int(doc["id"].rpartition("/")[2][:-1])
        return scored(doc["skill"] == TWO[0] and number < right[doc["split"]][arm])

    checkpoints = {
        step: DirectionSet({name: step * pairs[name].vectors for name in TWO})
        for step in (1, 5, 20)
    }
    choices = Choices(checkpoints[20], Settings(scale="raw"), limit=10)
    plan = evolution.plan(choices, checkpoints)
    lengths = {t.arm: t.steering.offsets.norm().item() for t in Experiment(plan).trials[1:5]}
    assert lengths["random"] == pytest.approx(20 * lengths["step-1"], rel=1e-3)

    report = evolution.report(made := planted(plan, result))
    (first, second, average), gains = report.tables[0].rows, report.tables[1].rows[0]
    assert (first["peak step"], second["peak step"], average["peak"].value) == (5, 0, 30)
    assert [first[role].value for role in ("base", "peak", "final", "random")] == [20, 60, 50, 10]
    assert [gain.value for gain in list(gains.values())[1:]] == [40, 30, 40, 10]
    assert report.verdicts[0].startswith("peak: +20.0 points over base [")
    assert report.verdicts[0].endswith("which may be chance.")
    (warning,) = (verdict for verdict in report.verdicts if "too hard" in verdict)
    assert "only 0 of 20 responses for recursion_vs_dp" in warning
    assert [axes.get_title() for axes in evolution.plot(made).axes] == TWO
    assert list(evolution.plot(made).axes[0].lines[1].get_ydata()) == [20, 100, 60, 50]


def on_the_wide_suite(doc, arm):
    """base takes approach a, own and step-2 the favoured one, and step-1 only its shape."""
    problem, suite = find_problem(doc["problem"]), SUITES["code-wide"]
    side = doc["target"] if arm in ("own", "step-1", "step-2") else "a"
    scores = suite.score(doc, problem.solutions[side])["scores"] | {"passed": int(arm != "step-1")}
    scores["solved_as_asked"] = scores["match"] * scores["passed"]
    return {"response": problem.solutions[side], "scores": scores}


def test_the_wide_suite_always_runs_the_code(run, tmp_path):
    study = "personalization --suite code-wide --skills dfs_vs_bfs --limit 2"
    report = run(f"{study} --arms own,flipped,opposite")
    assert report == run(f"{study} --arms own,flipped,opposite --execute")
    stored = Run.load(tmp_path / "run")
    assert stored.info.arms["flipped"] == stored.info.arms["opposite"]
    assert {record.scores["solved_as_asked"] for record in stored.records} == {0}
    gains = next(table for table in report["tables"] if table["title"] == "Paired gains")
    assert {"own − flipped", "own − opposite"} <= gains["rows"][0].keys()
    assert "it takes code or code-wide" in run("personalization --suite math", status=2)


def test_the_wide_report_puts_match_and_passed_beside_its_headline(planted, pairs):
    plan = personalization.plan(Choices(pairs, suite=SUITES["code-wide"], skills=TWO, limit=6))
    report = personalization.report(planted(plan.narrowed(["own"]), on_the_wide_suite))
    gains = {table.title: table.rows[-1]["own − base"].value for table in report.tables[:3]}
    assert gains == {
        "By category: solved_as_asked": 50,
        "By category: match": 50,
        "By category: passed": 0,
    }
    assert report.verdicts[0].startswith("own: +50.0 points over base [")
    assert report.verdicts[-3].startswith("own takes the favoured approach at +50.0 points")


def test_solved_as_asked_follows_the_judge(planted, pairs):
    class Contrary:
        name = "llm:contrary"

        def matches(self, cases):
            return [words == "breadth-first search" for _, words, _ in cases]

    plan = personalization.plan(Choices(pairs, suite=SUITES["code-wide"], skills=TWO[:1], limit=2))
    first = planted(plan.narrowed([]), on_the_wide_suite)
    second = judges.rejudged(first, Contrary())
    runs = (first, second, judges.executed(second), judges.rejudged(second))
    solved = [[record.scores["solved_as_asked"] for record in each.records] for each in runs]
    assert solved == [[1, 0], [0, 1], [0, 1], [1, 0]]


def test_exercises_have_no_tests_to_run():
    doc = SUITES["code"].docs("dfs_vs_bfs", "validation", 1, 0)[0]
    with pytest.raises(InputError, match="has no tests to run; leave --execute out"):
        SUITES["code"].execute([doc], ["def f(): return 1"])


def test_on_the_wide_suite_the_peak_is_a_solution_and_not_a_shape(planted, pairs):
    checkpoints = {step: DirectionSet({n: step * pairs[n].vectors for n in TWO}) for step in (1, 2)}
    choices = Choices(checkpoints[2], suite=SUITES["code-wide"], limit=6)
    report = evolution.report(planted(evolution.plan(choices, checkpoints), on_the_wide_suite))
    scores, _, averages, steps, _ = report.tables
    assert scores.title == "Solved as asked on test"
    assert [row["peak step"] for row in scores.rows] == [2, 2, None]
    assert [row["test"].value for row in steps.rows[:3]] == [50, 0, 100]
    assert [(row["metric"], row["final − base"].value) for row in averages.rows] == [
        ("match", 50),
        ("passed", 0),
    ]


def test_tuning_on_the_wide_suite_sees_only_its_validation_items(run, tmp_path):
    run("tune --suite code-wide --skills dfs_vs_bfs --limit 1 --alpha 1 --layers 3")
    records = Run.load(tmp_path / "run").records
    assert {record.item for record in records} == {"dfs_vs_bfs/validation/tree_contains-0a"}
    assert all("solved_as_asked" in record.scores for record in records)

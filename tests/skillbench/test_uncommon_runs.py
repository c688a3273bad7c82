"""Audits, side effects and tuning off the usual path: other tasks, operations and signs."""

import json
from dataclasses import replace

import pytest
import torch

from skillbench import DirectionSet, Engine, InputError, Settings
from skillbench.engine import Cache
from skillbench.interventions.direction_set import Metadata
from skillbench.interventions.steering import intervention_of
from skillbench.leaderboard.reports import findings, verdicts
from skillbench.leaderboard.reports.audit import audit, audit_of
from skillbench.leaderboard.runs.folder import Run, run_folders
from skillbench.studies import other_skills, side_effects, steerability, tune
from skillbench.studies.audit import plans
from skillbench.studies.plan import Choices
from skillbench.studies.runner import Experiment
from skillbench.tasks.code.suite import WIDE
from skillbench.tasks.everyday import EVERYDAY
from skillbench.tasks.own_task import read_task
from skillbench.tasks.protocols import LITE
from skillbench.tasks.transfer.suite import TRANSFER

SHORT = replace(LITE, max_new_tokens=2)
TWO = ["list_index", "list_length"]


@pytest.fixture
def cache(model, tokenizer, monkeypatch):
    monkeypatch.setitem(EVERYDAY.budgets, "lite", 2)
    return Cache(Engine(model, tokenizer, progress=False))


def named(*names, **metadata):
    generator = torch.Generator().manual_seed(0)
    vectors = {name: torch.randn(4, 32, generator=generator) for name in names}
    return DirectionSet(vectors, Metadata(**metadata))


def task(*splits, skills=("data",), trained="Oslo"):
    towns = {"train": trained}
    return read_task(
        {
            "question": f"{skill}, {split} {n}?",
            "answer": towns.get(split, "Bern"),
            "split": split,
            "skill": skill,
        }
        for skill in skills
        for split in splits
        for n in range(5)
    )


def steerings(plan, arm):
    return [trial.steering for trial in Experiment(plan).trials if trial.arm == arm]


def rescored(run, score_of):
    return replace(run, records=[replace(r, scores=r.scores | score_of(r)) for r in run.records])


@pytest.mark.parametrize("operation", ["add", "rotate", "clamp"])
def test_other_takes_a_negative_alpha_too(operation):
    directions, settings = named(*TWO), Settings(alpha=-3, operation=operation)
    plan = steerability.plan(Choices(directions, settings, skills=TWO[:1], limit=1))
    (other,), state = steerings(plan, "other"), torch.ones(32)
    donors_own = intervention_of(directions[TWO[1]], settings)
    torch.testing.assert_close(other.edit(3, state), donors_own.edit(3, state))


def test_the_drift_of_other_is_that_of_the_control_on_the_skills_items(directions):
    choices = Choices(directions, skills=TWO[:1], limit=1)
    everyday = side_effects.plan(choices, matrix=None).narrowed(["other"])
    assert steerings(everyday, "other") == steerings(steerability.plan(choices), "other")


@pytest.mark.parametrize(
    ("splits", "sentence"),
    [
        (["train", "test"], "4_shot, fixed"),
        (["test"], "base, fixed"),
        (["validation", "test"], "base, chosen on validation"),
    ],
)
def test_an_audit_of_a_task_has_a_prompt_whatever_its_splits(cache, tmp_path, splits, sentence):
    for plan in plans(Choices(named("data"), protocol=SHORT, suite=task(*splits), limit=1)):
        Experiment(plan).run_into(tmp_path / plan.study, cache)
    answers = audit_of(list(map(Run.load, run_folders(tmp_path))), max_drift=100)
    assert [key for key, line in answers.lines.items() if line.figure] == [
        *("base", "random", "prompt", "drift")
    ]
    assert f"The best prompt is {sentence}" in " ".join(answers.sentences)
    assert answers.lines["drift"].verdict == "too few items"
    assert json.loads(answers.render("json"))["drift"]["low"] == 0
    assert "## " not in answers.render("markdown")


def test_an_audit_finds_its_suite_and_its_prompt(directions, transfer_data):
    cases = [
        (Choices(named("dfs_vs_bfs", "recursion_vs_dp")), "code", {"named", "other"}),
        (Choices(named("dfs_vs_bfs"), suite=WIDE), "code-wide", {"named"}),
        (Choices(directions, suite=TRANSFER), "transfer", {"4_shot"}),
        (Choices(named("direction"), skills=TWO), "math", {"prompt"}),
    ]
    for choices, suite, arms in cases:
        first, *_, everyday = plans(replace(choices, limit=1))
        assert (first.items.suite, set(first.arms)) == (suite, {"base", "own", "random", *arms})
        assert {trial.doc["skill"] for trial in Experiment(everyday).trials} == {
            *first.items.skills
        }


def test_an_edit_of_the_examples_is_not_resumed_over(cache, tmp_path):
    def run(trained):
        suite = task("train", "test", trained=trained)
        plan = steerability.plan(Choices(named("data"), protocol=SHORT, suite=suite, limit=1))
        return Experiment(plan.narrowed(["1_shot"])).run_into(tmp_path, cache)

    assert run("Oslo") == run("Oslo")
    with pytest.raises(InputError, match="data has changed"):
        run("Rome")


def test_a_part_that_a_finished_run_lacks_is_not_dropped_in_silence(cache, tmp_path):
    choices = Choices(named("data"), suite=task("test"), limit=1)
    Experiment(side_effects.plan(choices, matrix=None)).run_into(tmp_path, cache)
    with pytest.raises(InputError, match="no part other-skills"):
        Experiment(side_effects.plan(choices)).run_into(tmp_path, cache)
    assert not (tmp_path / "other-skills").exists()


def test_the_matrix_takes_an_unnamed_direction_and_a_skill_called_other():
    assert "under direction" in other_skills.plan(Choices(named("direction"))).arms
    directions = named("art", "other")
    plan = other_skills.plan(Choices(directions, suite=task("test", skills=list(directions))))
    for steering in steerings(plan, "under other"):
        torch.testing.assert_close(steering.offsets, intervention_of(directions["other"]).offsets)


def test_a_skill_that_clamping_does_not_help_is_left_unsteered(cache, tmp_path):
    choices = Choices(named(*TWO), Settings(operation="clamp"), SHORT, skills=TWO[:1], limit=1)
    run = Experiment(tune.plan(choices, alphas=[1], bands=["1"], drift=False)).run(cache)
    tune.tuned(run, choices.directions).save(path := tmp_path / "tuned.safetensors")
    tuned = DirectionSet.load(path)
    assert intervention_of(tuned[TWO[0]]).blocks == []
    assert tuned.metadata.recommended.operation == "clamp"


def test_each_skill_has_its_own_sign_for_an_unnamed_direction_and_that_signs_drift(cache):
    choices = Choices(named("direction"), protocol=SHORT, skills=TWO, limit=1)
    run = Experiment(tune.plan(choices, alphas=[1], bands=["1"], max_drift=1)).run(cache)
    best = {(TWO[0], "+1@1"), (TWO[1], "-1@1")}
    drifts = rescored(run.parts["drift"], lambda r: {"drift": 2 * ((r.skill, r.arm) not in best)})
    run = rescored(run, lambda r: {"acc": int((r.skill, r.arm) in best)})
    tuned = tune.tuned(replace(run, parts={"drift": drifts}), choices.directions)
    assert torch.equal(tuned[TWO[0]].vectors, choices.directions["direction"].vectors)
    assert torch.equal(tuned[TWO[1]].vectors, -tuned[TWO[0]].vectors)
    assert tuned.metadata.recommended.alpha == 1


def test_an_audit_says_when_steering_loses_and_names_every_baseline(cache, directions):
    choices = Choices(directions, protocol=SHORT, skills=TWO[:1], limit=12, seed=3)
    plan = steerability.plan(replace(choices, prompts={"mine": "Be brief."}))
    run = Experiment(plan.narrowed(["own", "random", "mine"])).run(cache)
    text = " ".join(audit(rescored(run, lambda r: {"acc": int(r.arm != "own")})).sentences)
    assert text.startswith("It does harm. own: -100.0 points over mine")
    assert "Seed 3 deals the splits anew" in text
    assert "more harm" not in text
    text = audit(rescored(run, lambda r: {"acc": int(r.arm != "random")})).sentences[0]
    assert text.startswith("No gain")
    assert text.endswith("It beats a steered control, which may only do more harm.")


def test_one_item_a_skill_is_not_one_answer_for_all(cache, directions):
    plan = steerability.plan(Choices(directions, protocol=SHORT, limit=1)).narrowed(["own"])
    run = Experiment(plan).run(cache)
    answered = replace(run, records=[replace(r, extracted="7") for r in run.records])
    assert findings.one_answer(answered.by_arm["own"]) == 100
    assert "commonest" not in " ".join(verdicts.verdicts(answered, "own"))


def test_drift_without_steering_is_zero_for_certain(cache, directions):
    choices = Choices(directions, Settings(alpha=0), skills=TWO[:1], limit=5)
    drift = findings.drifts(Experiment(side_effects.plan(choices, matrix=None)).run(cache))
    assert (drift["own"]["average"].low, drift["own"]["average"].high) == (0, 0)


def test_a_back_end_without_drift_says_so_before_it_generates(cache, directions, monkeypatch):
    def refuse(_):
        raise InputError("no drift here")

    monkeypatch.setattr(cache.backend, "stream_divergences", refuse)
    monkeypatch.setattr(cache.backend, "stream_responses", pytest.fail)
    with pytest.raises(InputError, match="no drift here"):
        Experiment(side_effects.plan(Choices(directions, skills=TWO[:1], limit=1))).run(cache)


def test_what_cannot_be_run_is_refused_before_a_model_is_loaded(directions):
    math, code = Choices(directions, skills=TWO[:1], limit=1), Choices(named("dfs_vs_bfs"), limit=1)
    scaled = replace(math, settings=Settings(operation="ablate", scale="raw"))
    refusals = {
        "leave the arm lora out": lambda: plans(code)[0].narrowed(["lora"]),
        "leave the arm prompt out": lambda: side_effects.plan(math).narrowed(["prompt"]),
        "900_shot": lambda: steerability.plan(math).narrowed(["prompt", "900_shot"]),
        "take no seed": lambda: side_effects.plan(replace(math, seed=3), matrix=None),
        "a scale has no effect": lambda: tune.plan(scaled),
        "no answers whose": lambda: tune.plan(
            replace(code, skills=["dfs_vs_bfs"]), likelihood=True
        ),
    }
    for cause, plan in refusals.items():
        with pytest.raises(InputError, match=cause):
            Experiment(plan())


def test_a_gain_in_likelihood_is_in_nats(cache, directions):
    plan = steerability.plan(Choices(directions, skills=TWO[:1], limit=8)).narrowed(["own"])
    arms = {
        name: arm.model_copy(update={"measure": "likelihood"}) for name, arm in plan.arms.items()
    }
    run = Experiment(replace(plan, arms=arms)).run(cache)
    assert " nats over base" in verdicts.verdicts(run, "own")[0]

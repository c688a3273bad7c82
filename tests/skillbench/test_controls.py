"""Controls, baselines and side effects, on a tuned file whose blocks are correlated."""

import json
from dataclasses import replace

import pytest
import torch
from torch.nn.functional import cosine_similarity

from skillbench import DirectionSet, Engine, InputError, Settings, steer
from skillbench.cli import main
from skillbench.engine import Cache
from skillbench.interventions.direction_set import Metadata
from skillbench.leaderboard.reports import verdicts
from skillbench.leaderboard.runs import best_prompt
from skillbench.leaderboard.runs.controls import OLD_KIND, as_version_1
from skillbench.leaderboard.runs.folder import Run
from skillbench.studies import composition, personalization, side_effects, steerability
from skillbench.studies.arms import arm_prompt
from skillbench.studies.plan import Choices
from skillbench.studies.runner import Experiment
from skillbench.studies.trials import request
from skillbench.tasks import everyday
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.math.suite import MATH
from skillbench.tasks.protocols import LITE, PROTOCOLS

SHORT = replace(LITE, max_new_tokens=3)


@pytest.fixture(autouse=True)
def short_responses(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "lite", SHORT)
    monkeypatch.setitem(everyday.EVERYDAY.budgets, "lite", 4)


@pytest.fixture
def tuned():
    """Each skill has a strength, blocks and positions of its own, and one is left unsteered."""
    generator = torch.Generator().manual_seed(0)
    vectors = {
        name: torch.randn(32, generator=generator) + 0.3 * torch.randn(4, 32, generator=generator)
        for name in ("list_index", "list_length", *DIRECTIONS)
    }
    settings = {
        "list_index": Settings(alpha=3, layers="1-3", positions="all"),
        "list_length": Settings(alpha=0, layers="0"),
    }
    return DirectionSet(vectors, Metadata(tuned=settings, residual_norms=[10, 20, 30, 40]))


@pytest.fixture
def cache(model, tokenizer):
    return Cache(Engine(model, tokenizer, progress=False))


@pytest.fixture
def run(tmp_path, capsys, model_folder, direction_file):
    def command(arguments, *more, status=0):
        shared = ["--model", model_folder, "--directions", direction_file, "-o", tmp_path / "run"]
        assert main([*arguments.split(), *map(str, [*shared, *more]), "--json"]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return command


def steerings(plan, arm):
    return [trial.steering for trial in Experiment(plan).trials if trial.arm == arm]


def test_random_keeps_the_lengths_and_the_cosines_between_blocks(tuned):
    plan = steerability.plan(Choices(tuned, skills=["list_index"], limit=5))
    own, controls = steerings(plan, "own")[0].offsets, steerings(plan, "random")
    assert cosine_similarity(own[1], own[2], dim=0) > 0.8
    assert len(set(controls)) == 5
    for control in controls:
        torch.testing.assert_close(control.offsets @ control.offsets.T, own @ own.T)
        assert cosine_similarity(control.offsets[1], own[1], dim=0).abs() < 0.6


def test_other_has_this_skills_settings_even_if_its_donor_is_unsteered(tuned):
    plan = steerability.plan(Choices(tuned, skills=["list_index"], limit=1))
    (own,), (other,) = steerings(plan, "own"), steerings(plan, "other")
    torch.testing.assert_close(other.offsets.norm(dim=1), own.offsets.norm(dim=1))
    cosines = cosine_similarity(other.offsets, tuned["list_length"].vectors)
    assert (cosines.tolist(), other.positions) == (pytest.approx([0, 1, 1, 1]), "all")


@pytest.mark.parametrize("control", ["random", "other"])
def test_on_code_a_control_takes_the_items_sign(tuned, control):
    plan = personalization.plan(Choices(tuned, skills=["dfs_vs_bfs"])).narrowed([control])
    by_draw = {}
    for trial in (trial for trial in Experiment(plan).trials if trial.arm == control):
        unsigned = trial.doc["sign"] * trial.steering.offsets
        torch.testing.assert_close(unsigned, by_draw.setdefault(trial.draw, unsigned))


def test_flipped_and_opposite_are_one_control(tuned):
    for study, skill in ((steerability, "list_index"), (personalization, "dfs_vs_bfs")):
        plan = study.plan(Choices(tuned, skills=[skill], limit=2)).narrowed(["flipped", "opposite"])
        assert steerings(plan, "flipped") == steerings(plan, "opposite")


def test_the_other_of_a_composition_is_a_mix_of_other_parts(directions):
    plan = composition.plan(Choices(directions, skills=["long_division"], limit=1))
    (own,), (other,) = steerings(plan, "vec"), steerings(plan.narrowed(["other"]), "other")
    torch.testing.assert_close(other.offsets.norm(dim=1), own.offsets.norm(dim=1))
    assert cosine_similarity(other.offsets[2], own.offsets[2], dim=0).abs() < 0.6


def test_a_run_says_which_controls_it_had_and_is_version_2_only_if_it_must_be(
    tuned, cache, tmp_path
):
    plan = steerability.plan(Choices(tuned, protocol=SHORT, skills=["list_index"], limit=1))
    old = replace(plan, arms={name: as_version_1(arm) for name, arm in plan.arms.items()})
    for version, each in ((1, old), (2, plan)):
        run = Experiment(each).run_into(folder := tmp_path / str(version), cache)
        assert Run.load(folder).info.format_version == version
        assert (OLD_KIND in verdicts.verdicts(run, "own")) == (version == 1)
    assert Experiment(plan).run_into(tmp_path / "1", cache).info.arms == old.arms


def test_the_best_prompt_is_chosen_on_validation_for_each_group(directions, cache):
    def score(doc, _response):
        return {"scores": {"acc": 0}}

    choices = Choices(directions, protocol=SHORT, skills=["list_index", "long_division"], limit=1)
    run = Experiment(replace(steerability.plan(choices).narrowed(["prompt"]), score=score)).run(
        cache
    )
    tried = run.parts["prompts"]
    assert run.info.arms["prompt"].prompts == {"list_index": "base", "long_division": "base"}
    assert {record.split for record in tried.records} == {"validation"}
    assert list(tried.info.arms) == ["base", "1_shot", "4_shot", "8_shot", "txt_c", "txt_cot"]
    right = {("list_index", "4_shot"), ("long_division", "txt_cot")}
    records = [replace(r, scores={"acc": int((r.skill, r.arm) in right)}) for r in tried.records]
    assert best_prompt.choose(Run(tried.info, records), MATH) == dict(right)


def test_a_steered_arm_can_take_a_prompt(directions, tokenizer):
    plan = steerability.plan(Choices(directions, skills=["list_index"], limit=1))
    plan = plan.narrowed(["own", "3_shot", "own+3_shot"])
    base, own, shots, both = (request(plan, tokenizer, t) for t in Experiment(plan).trials)
    assert (both.prompt, both.steering) == (shots.prompt, own.steering)
    assert (shots.steering, own.prompt) == (None, base.prompt)
    assert tokenizer.decode(shots.prompt).count("<|turn|>user") == 4


@pytest.mark.parametrize(
    ("text", "roles", "last"),
    [
        ("Be brief, in \\boxed{}.", ["system", "user"], "{prompt}"),
        ("Q: {question} {x}", ["user"], "Q: {question} {x}"),
        ("{prompt} Think.", ["user"], "{prompt} Think."),
    ],
)
def test_a_users_prompt_is_a_system_prompt_or_a_template(directions, text, roles, last):
    plan = steerability.plan(Choices(directions, skills=["list_index"], prompts={"mine": text}))
    (doc,) = MATH.docs("list_index", "test", 1, 0)
    chat = arm_prompt(plan.arms["mine"], MATH, doc)
    assert [message["role"] for message in chat] == roles
    filled = last.format(question=doc["question"], prompt=MATH.prompt(doc, "base"), x="{x}")
    assert chat[-1]["content"] == filled


def test_prompts_stand_beside_their_tokens_in_the_report(run, tmp_path):
    (tmp_path / "p.txt").write_text("Be brief.\r\n", encoding="utf-8-sig")
    arguments = "run steerability --skills list_index --limit 2 --arms own,2_shot,mine,own+mine"
    report = run(arguments, "--prompt", f"mine={tmp_path / 'p.txt'}")
    assert {"own − 2_shot", "own − mine", "own+mine − mine"} < report["tables"][1]["rows"][0].keys()
    tokens = {row["arm"]: row["prompt tokens"] for row in report["tables"][2]["rows"]}
    assert tokens["mine"] - tokens["base"] == len("-system\nBe brief.-")
    assert "% of the residual norm" in " ".join(report["verdicts"])


def test_drift_is_the_divergence_a_token_and_zero_without_strength(tuned, cache, model, tokenizer):
    choices = Choices(tuned, skills=["list_index", "list_length"], limit=2)
    experiment = Experiment(plan := side_effects.plan(choices, matrix=None))
    drifts = experiment.run(cache).by_item["own drift"]
    for trial in (trial for trial in experiment.trials if trial.arm == "own drift"):
        asked = request(plan, tokenizer, replace(trial, steering=None))
        (response,) = cache.backend.generate([asked])
        text, start = torch.tensor([asked.prompt + response.tokens[:-1]]), len(asked.prompt) - 1
        with torch.no_grad():
            base = model(text).logits[0, start:].log_softmax(-1)
            with steer(model, trial.steering, prompt_length=start + 1):
                steered = model(text).logits[0, start:].log_softmax(-1)
        direct = (base.exp() * (base - steered)).sum(-1).mean().item()
        drift = drifts[trial.doc["id"]].scores["drift"]
        assert drift == pytest.approx(direct, rel=1e-3)
        assert (drift == 0) == (trial.doc["skill"] == "list_length")


def test_side_effects_report_drift_fluency_and_other_skills(run, tmp_path, capsys):
    report = run("run side-effects --skills list_index,list_length --limit 1")
    overall, _, matrix = report["tables"]
    assert [row["arm"] for row in overall["rows"]] == ["base", "own", "random"]
    assert (len(matrix["rows"]), list(matrix["rows"][0])[1:]) == (34, ["list_index", "list_length"])
    assert main(["report", str(tmp_path / "run"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == report


def test_the_everyday_prompts_are_a_hundred():
    assert len(set(everyday.PROMPTS)) == 100


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run personalization --seed 1", "fixed; leave the seed out"),
        ("run transfer --seed 1", "fixed; leave the seed out"),
        ("run steerability --arms txt_c", "txt_c is for composite skills"),
        ("run steerability --arms 900_shot", "900"),
        ("run steerability --arms base+8_shot", "unknown arm or control"),
        ("run steerability --prompt mine", "NAME=FILE"),
        ("run steerability --prompt mine=nowhere", "cannot read the prompt"),
        (f"run steerability --prompt random={__file__}", "cannot name a prompt"),
        (f"run steerability --prompt mine={__file__} --arms own", "mine is in no arm"),
        (f"run interaction --prompt mine={__file__}", "takes no prompt of your own"),
        ("run steerability --columns question=q", "give that too"),
        ("run composition --suite code", "does not run on code"),
        ("run harder --skills add_two_single_digits", "none of these skills has harder items"),
        ("run side-effects --other-skills all", "unknown measure"),
        ("run tune --max-drift -1", "a bound on drift"),
        ("audit --max-drift 1 --no-drift", "needs drift measured"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(run, tmp_path, arguments, cause):
    assert cause in run(arguments, status=2)
    assert not (tmp_path / "run").exists()


def test_ablation_has_no_opposite(directions):
    plan = steerability.plan(Choices(directions, Settings(operation="ablate"), limit=1))
    assert list(plan.arms) == ["base", "own", "random", "other"]
    with pytest.raises(InputError, match="ablat"):
        Experiment(plan.narrowed(["flipped"]))

"""The audit, on a scripted model whose behaviour each axis of the residual stream plants."""

import json
import runpy
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from skillbench import DirectionSet, Settings
from skillbench.cli import main
from skillbench.engine import Backend, Cache, ModelDescription, Response
from skillbench.leaderboard.reports.audit import QUESTIONS, audit, verdict_on
from skillbench.leaderboard.runs.folder import Run
from skillbench.leaderboard.stats.estimates import Difference
from skillbench.studies import tune
from skillbench.studies.audit import plans
from skillbench.studies.plan import Choices
from skillbench.studies.runner import Experiment
from skillbench.tasks import everyday
from skillbench.tasks.dice import Dice
from skillbench.tasks.math.suite import MATH
from skillbench.tasks.protocols import LITE, PROTOCOLS

SKILLS = ["detect_carry", "detect_borrow", "list_index", "list_length"]
AXES = [*SKILLS, "format", "one answer", "any skill", "ruin"]
WIDTH = 256


class Planted(Backend):
    """It knows 40% of the answers, 60% after eight examples, and boxes half of them."""

    description = ModelDescription(
        name="planted",
        dtype="float32",
        depth=2,
        width=WIDTH,
        context=None,
        hardware="none",
        fingerprint="2:planted",
        path="scripted",
    )

    def __init__(self, tokenizer):
        self.tokenizer, self.asked = tokenizer, 0
        self.docs = [
            doc
            for skill in SKILLS
            for split in ("validation", "test", "reworded", "harder")
            for doc in MATH.docs(skill, split, 30, 0)
        ]
        self.docs.sort(key=lambda doc: -len(doc["question"]))

    def stream_responses(self, requests):
        self.asked += len(requests)
        for index, request in enumerate(requests):
            pushed, chat = self.pushed(request), self.tokenizer.decode(request.prompt)
            last = chat.rpartition("<|turn|>user\n")[2]
            if any(prompt in last for prompt in everyday.PROMPTS):
                yield index, Response("Hi", (5, 6), "looped" if "ruin" in pushed else "stop")
                continue
            doc = next(doc for doc in self.docs if doc["question"] in last)
            dice, taught = Dice(doc["id"]), chat.count("<|turn|>user") > 8
            skill = 9 if {doc["skill"], "any skill"} & pushed else 6 if taught else 4
            knows, boxes = dice.between(1, 10) <= skill, dice.one_in(2)
            wrong = {"yes": "no", "no": "yes"}.get(doc["answer"], "-77")
            answer = "yes" if "one answer" in pushed else doc["answer"] if knows else wrong
            boxed = boxes or taught or {"format", "one answer"} & pushed
            text = f"The answer is \\boxed{{{answer}}}." if boxed else f"The answer is {answer}."
            yield index, Response(text, (5,), "stop")

    def stream_divergences(self, continuations):
        for index, text in enumerate(continuations):
            nats = 3 if "ruin" in self.pushed(text) else 0.01 * text.steering.offsets.norm().item()
            yield index, nats * len(text.tokens) * (1 + len(text.prompt) % 5 / 100)

    def stream_likelihoods(self, continuations):
        raise NotImplementedError

    stream_states = stream_likelihoods

    @staticmethod
    def pushed(request):
        along = request.steering.offsets[1].tolist() if request.steering else []
        return {axis for axis, length in zip(AXES, along, strict=False) if length > 0.9}


def along(*axes, skills=SKILLS):
    """A direction for each skill. The axis `own` is the skill's."""
    vectors = {skill: torch.zeros(2, WIDTH) for skill in skills}
    for skill, vector in vectors.items():
        vector[:, [AXES.index(skill if axis == "own" else axis) for axis in axes]] = 1
    return DirectionSet(vectors)


def audited(directions, tokenizer, **options):
    cache = Cache(Planted(tokenizer))
    main, *others = (Experiment(p).run(cache) for p in plans(Choices(directions, limit=20)))
    answers = audit(main, others, **options)
    return {key: line.verdict for key, line in answers.lines.items()}, " ".join(answers.sentences)


def test_a_direction_that_teaches_its_skill_gets_yes_on_every_line(tokenizer):
    said, text = audited(along("own", "format"), tokenizer, max_drift=0.5)
    assert said == dict.fromkeys(QUESTIONS, "yes")
    assert text.startswith("It helps. ")
    assert "The best prompt is 8_shot, chosen on validation" in text
    assert not any(fault in text for fault in ("format alone", "one answer", "ruins"))


def test_a_direction_that_only_teaches_the_format(tokenizer):
    said, text = audited(along("format"), tokenizer)
    assert (said["base"], said["prompt"], said["drift"]) == ("yes", "no", None)
    assert "the gain may be format alone" in text


def test_a_direction_that_gives_one_answer_every_time(tokenizer):
    said, text = audited(along("one answer", skills=SKILLS[:2]), tokenizer)
    assert said["base"] == "yes"
    assert "gives one answer to 100% of a skill's items" in text


def test_a_direction_that_is_the_same_for_all_skills(tokenizer):
    said, text = audited(along("any skill"), tokenizer)
    assert (said["base"], said["random"]) == ("yes", "yes")
    assert said["other"] != "yes"
    assert "it may be the same for all skills" in text


def test_a_random_direction(tokenizer):
    generator = torch.Generator().manual_seed(0)
    noise = DirectionSet({skill: torch.randn(2, WIDTH, generator=generator) for skill in SKILLS})
    said, text = audited(noise, tokenizer)
    assert "yes" not in said.values()
    assert "It cannot be told from a random direction" in text


def test_a_direction_that_ruins_other_text(tokenizer):
    said, text = audited(along("own", "ruin"), tokenizer, max_drift=0.5)
    assert (said["base"], said["drift"]) == ("yes", "no")
    assert "It ruins other text" in text


@pytest.mark.parametrize(
    ("low", "high", "clusters", "verdict"),
    [
        (0.1, 2, 50, "yes"),
        (-5, 2.9, 50, "no"),
        (0, 3, 50, "too few items"),
        (10, 90, 4, "too few items"),
    ],
)
def test_a_verdict_follows_the_interval(low, high, clusters, verdict):
    assert verdict_on(Difference((low + high) / 2, low, high, 50, clusters, 0, 0, 0)) == verdict


def test_a_null_direction_seldom_gets_a_yes():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/simulate_audit.py"))
    rates = script["false_yeses"](SKILLS[2:], 20, trials=160)
    assert 0 < max(rates.values()) <= 5


def test_halving_finds_the_setting_for_a_fraction_of_the_grid(tokenizer):
    choices = Choices(along("own", "format"), skills=SKILLS[2:3])
    costs, chosen = [], []
    for halve in (True, False):
        plan = tune.plan(choices, bands=["0", "1", "all"], halve=halve, drift=False)
        plan = plan.narrowed([name for name in plan.arms if "slope" not in name])
        run = Experiment(plan).run(Cache(backend := Planted(tokenizer)))
        costs.append(backend.asked)
        chosen.append(tune.report(run).tables[1].rows)
        assert tune.tuned(run, choices.directions)["list_index"].recommended.alpha == 2
    assert [row["best"] for row in chosen[0]] == [row["best"] for row in chosen[1]]
    assert costs == [300, 750]


@pytest.mark.parametrize(("max_drift", "alpha"), [(None, 2), (0.025, 2), (0.015, 0)])
def test_a_bound_on_drift_limits_the_choice(tokenizer, max_drift, alpha):
    choices = Choices(along("own", "format"), skills=["list_index"], limit=10)
    plan = tune.plan(choices, bands=["1"], max_drift=max_drift)
    plan = plan.narrowed([name for name in plan.arms if "slope" not in name])
    run = Experiment(plan).run(Cache(Planted(tokenizer)))
    assert tune.tuned(run, choices.directions)["list_index"].recommended.alpha == alpha
    assert tune.plot(run).axes[1].get_xlabel().startswith("drift")


def test_the_command_writes_runs_resumes_and_reports_again(
    tmp_path, monkeypatch, capsys, model_folder, direction_file
):
    monkeypatch.setitem(PROTOCOLS, "lite", replace(LITE, max_new_tokens=3))
    monkeypatch.setitem(everyday.EVERYDAY.budgets, "lite", 3)
    command = ["audit", "--model", model_folder, "--directions", direction_file, "--json"]
    command += ["--skills", "add_two_single_digits", "--limit", "2", "-o", str(tmp_path / "a")]
    assert main(command) == 0
    answers = json.loads(printed := capsys.readouterr().out)
    assert list(answers) == list(QUESTIONS)
    assert answers.pop("harder") == {"reason": "no harder items were run"}
    assert all({"value", "low", "high", "verdict"} <= line.keys() for line in answers.values())
    assert answers["drift"]["value"] > 0 < answers["drift"]["random"]["value"]
    assert (tmp_path / "a/audit.png").read_bytes().startswith(b"\x89PNG")
    validation = Run.load(tmp_path / "a/steerability").parts["prompts"]
    assert {record.split for record in validation.records} == {"validation"}

    (tmp_path / "a/reworded/records.jsonl").write_text('{"item": "add_two')
    assert main(["report", str(tmp_path / "a")]) == 2
    assert "the same command resumes it" in capsys.readouterr().err
    assert main(command) == 0
    assert capsys.readouterr().out == printed
    assert main(["report", str(tmp_path / "a"), "--json"]) == 0
    assert capsys.readouterr().out == printed
    assert main(["report", str(tmp_path / "a"), "--json", "--max-drift", "1000"]) == 0
    assert json.loads(capsys.readouterr().out)["drift"]["verdict"] == "too few items"
    assert answers["drift"]["verdict"] is None
    assert main([*command, "-o", str(tmp_path / "a/reworded")]) == 2
    assert "holds a single run" in capsys.readouterr().err


def test_runs_at_other_settings_are_no_part_of_an_audit(tokenizer):
    cache, choices = Cache(Planted(tokenizer)), Choices(along("own"), limit=2)
    main = Experiment(plans(choices)[0]).run(cache)
    stronger = plans(replace(choices, settings=Settings(alpha=9)))[1:]
    lines = audit(main, [Experiment(plan).run(cache) for plan in stronger]).lines
    assert [key for key, line in lines.items() if line.reason] == ["reworded", "harder", "drift"]

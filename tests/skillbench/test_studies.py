import json
from dataclasses import replace

import pytest
import torch

from skillbench import DirectionSet, Engine, InputError, Settings
from skillbench.cli import main
from skillbench.engine.cache import Cache
from skillbench.leaderboard.reports import findings
from skillbench.leaderboard.reports.verdicts import verdicts
from skillbench.leaderboard.runs.folder import Run
from skillbench.studies import arithmetic, composition, interaction, steerability, tune
from skillbench.studies.plan import Choices
from skillbench.studies.runner import Experiment
from skillbench.tasks import everyday, suites
from skillbench.tasks.protocols import LITE, PROTOCOLS

SHORT = replace(LITE, max_new_tokens=4)


@pytest.fixture(autouse=True)
def short_everyday_responses(monkeypatch):
    monkeypatch.setitem(everyday.EVERYDAY.budgets, "lite", 2)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, model_folder, direction_file):
    """Runs a study from the command line, with a short budget, and returns its JSON report."""
    monkeypatch.setitem(PROTOCOLS, "lite", SHORT)

    def command(arguments, *more, status=0):
        shared = ["--model", model_folder, "--directions", direction_file, "-o", tmp_path / "run"]
        assert main(["run", *arguments.split(), *map(str, shared), "--json", *more]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return command


def steerings(plan):
    trials = Experiment(plan).trials
    return {arm: [t.steering for t in trials if t.arm == arm] for arm in plan.arms}


def with_scores(plan, score, model, tokenizer):
    """A real run of the plan, in which `score(record)` has replaced each accuracy."""
    finished = Experiment(plan).run(Cache(Engine(model, tokenizer, progress=False)))
    records = [
        replace(r, scores=r.scores | score(r)) if r.response is not None else r
        for r in finished.records
    ]
    return Run(finished.info, records)


def index(record):
    return int(record.item.rpartition("/")[2])


def test_the_controls_have_the_steered_arms_length_blocks_and_positions(directions):
    settings = Settings(alpha=0.1, scale="residual", layers="1-2", positions="all")
    arms = steerings(steerability.plan(Choices(directions, settings, skills=["list_index"])))
    own = arms["own"][0]
    assert own.offsets.norm(dim=1).tolist() == pytest.approx([0, 2, 3, 0])
    for control in (*arms["random"], *arms["flipped"], *arms["other"]):
        torch.testing.assert_close(control.offsets.norm(dim=1), own.offsets.norm(dim=1))
        assert control.positions == "all"
        assert control != own
    assert torch.equal(arms["flipped"][0].offsets, -own.offsets)
    assert [arms["random"].count(draw) for draw in set(arms["random"])] == [6] * 5
    assert set(arms["base"]) == {None}


def test_an_interactions_sum_is_not_rescaled_whatever_was_tuned(directions):
    tuned = directions.metadata.model_copy(update={"tuned": {"compare_values": Settings(alpha=9)}})
    choices = Choices(DirectionSet(directions, tuned), skills=["greatest_common_divisor"], limit=1)
    _, (i,), (j,), (both,) = steerings(interaction.plan(choices)).values()
    torch.testing.assert_close(both.offsets, i.offsets + j.offsets)


def test_gamma_is_the_joint_gain_less_the_single_ones(directions, model, tokenizer):
    right = {"base": 1, "modulo_operation": 2, "compare_values": 4}
    choices = Choices(directions, protocol=SHORT, skills=["greatest_common_divisor"], limit=10)
    finished = with_scores(
        interaction.plan(choices),
        lambda r: {"acc": int(index(r) < right.get(r.arm, 9))},
        model,
        tokenizer,
    )
    (row,) = interaction.report(finished).tables[0].rows
    assert [row["Δi"], row["Δj"], row["Δij"], row["Γ"].value] == pytest.approx([10, 30, 80, 40])


def test_the_verdict_tells_format_and_one_answer_from_skill(directions, model, tokenizer):
    def score(record):  # steering gets every item a box with Yes in it; base says so without one
        yes = int(record.answer == "yes")
        return {"acc": yes * (record.arm == "own"), "acc_lenient": yes}

    plan = steerability.plan(Choices(directions, protocol=SHORT, skills=["detect_carry"]))
    finished = with_scores(plan.narrowed(["own", "random"]), score, model, tokenizer)
    gain, format = verdicts(finished, "own")[:2]
    assert gain.startswith("own: +50.0 points over base [")
    assert "; better than a random direction" in gain
    assert "; not distinguishable from always giving the commonest answer" in gain
    assert "format accounts for +50.0 points" in format


def test_composites_that_are_not_a_list_are_refused(directions, model, tokenizer):
    header = {"method_settings": {"trained_composites": "reverse_list"}}
    joint = DirectionSet(directions, directions.metadata.model_copy(update=header))
    plan = composition.plan(Choices(joint, protocol=SHORT, skills=["reverse_list"], limit=1))
    with pytest.raises(InputError, match=r"bad method_settings\.trained_composites"):
        with_scores(plan.narrowed(["vec"]), lambda _: {}, model, tokenizer)


def test_composites_that_were_trained_on_are_reported_apart(directions, model, tokenizer):
    header = {"method_settings": {"trained_composites": ["reverse_list"]}}
    joint = DirectionSet(directions, directions.metadata.model_copy(update=header))

    def report(directions, *skills):
        plan = composition.plan(Choices(directions, protocol=SHORT, skills=skills, limit=10))
        return composition.report(with_scores(plan.narrowed(["vec"]), score, model, tokenizer))

    def score(record):  # the mix solves only what it was trained on
        return {"acc": int((record.arm, record.skill) == ("vec", "reverse_list"))}

    both = report(joint, "reverse_list", "count_occurrences")
    gains = {row["composites"]: row["vec − base"].value for row in both.tables[-1].rows}
    assert gains == {"trained": 100, "held out": 0}
    assert both.verdicts[0].startswith("vec: +50.0 points over base")
    assert "trained on 1 of these composites. On the 1 held out: +0.0 points" in both.verdicts[1]
    assert "no test of composition" in report(joint, "reverse_list").verdicts[1]
    assert "trained on" not in str(report(directions, "reverse_list", "count_occurrences"))


def test_tuning_finds_the_planted_setting_on_validation(directions, model, tokenizer):
    choices = Choices(directions, protocol=SHORT, skills=["list_index", "list_length"], limit=2)
    plan = tune.plan(choices, alphas=[1, 2], bands=["50%", "1"])
    finished = with_scores(
        plan, lambda r: {"acc": int((r.skill, r.arm) == ("list_index", "-2@1"))}, model, tokenizer
    )
    assert {record.split for record in finished.records} == {"validation"}
    tuned = tune.tuned(finished, directions)
    best = steerings(plan)["-2@1"][0]
    again = steerings(steerability.plan(Choices(tuned, skills=["list_index"], limit=1)))["own"][0]
    torch.testing.assert_close(again.offsets, best.offsets)
    assert tuned["list_length"].recommended.alpha == 0
    assert tuned["a"].recommended.complete() == directions["a"].recommended.complete()
    assert (tuned.metadata.recommended.alpha, tuned.metadata.recommended.layers) == (2, "1")


def test_the_slope_is_the_derivative_of_the_answers_likelihood(directions, model, tokenizer):
    choices = Choices(directions, skills=["list_index"], limit=3)
    plan = tune.plan(choices, alphas=[0.05, 0.1], bands=["all"], likelihood=True)
    finished = Experiment(plan).run(Cache(Engine(model, tokenizer, progress=False)))
    slope = tune.report(finished).tables[1].rows[0]["slope"].value
    rise = findings.gain(finished, "+0.1@all", "-0.1@all").value
    assert slope == pytest.approx(rise / 0.2, rel=0.05)
    assert abs(slope) > 1e-3


def test_the_cosine_of_an_expression_to_its_target(directions):
    choices = Choices(directions, limit=1)
    plan = arithmetic.plan(choices, {"list_index": "-2*list_index", "list_length": "list_length"})
    assert plan.notes["cosines"] == {"list_index": -1, "list_length": 1}


@pytest.mark.parametrize(
    "arguments",
    [
        "steerability --skills detect_carry,list_length",
        "composition --skills range_validation",
        "interaction --skills linear_search",
        "arithmetic --skills long_division",
        "tune --skills list_index --scale residual",
        "steerability --skills list_index --arms base",
        "interaction --skills linear_search --arms list_index",
    ],
)
def test_a_study_writes_a_report_that_can_be_printed_again(run, tmp_path, capsys, arguments):
    report = run(f"{arguments} --limit 2")
    assert (tmp_path / "run/plot.png").read_bytes().startswith(b"\x89PNG")
    assert main(["report", str(tmp_path / "run"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == report
    assert main(["report", str(tmp_path / "run"), "--format", "markdown"]) == 0
    assert capsys.readouterr().out == (tmp_path / "run/report.md").read_text(encoding="utf-8")


def test_a_tuned_file_records_its_split_and_the_report_its_untuned_control(run, tmp_path):
    run("tune --skills list_index --limit 2 --likelihood")
    (tmp_path / "run").rename(tmp_path / "tune")
    tuned = tmp_path / "tune/tuned.safetensors"
    report = run("steerability --skills list_index --limit 5", "--directions", str(tuned))
    assert Run.load(tmp_path / "run").info.directions.tuned_on == "validation"
    assert "no search of its own" in report["verdicts"][-1]


@pytest.mark.parametrize(
    "arguments", ["extract --limit 2", "train --limit 2 --steps 1", "run tune --limit 1"]
)
def test_the_test_split_never_reaches_a_direction(
    arguments, tmp_path, monkeypatch, model_folder, direction_file
):
    from skillbench.tasks.math import splits

    read, stream = set(), splits._problems
    monkeypatch.setitem(PROTOCOLS, "lite", SHORT)
    monkeypatch.setattr(splits, "_problems", lambda *a: read.add(a[1]) or stream(*a))
    given = ["--directions", direction_file] * ("tune" in arguments)
    given += ["--model", model_folder, "--skills", "list_index", "-o", str(tmp_path / "made")]
    assert main([*arguments.split(), *given]) == 0
    assert read == {"validation" if "tune" in arguments else "train"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("steerability --arms onw", "did you mean 'own'"),
        ("steerability --skills list_indx", "did you mean 'list_index'"),
        ("steerability --skills ,", "no skill is named"),
        ("steerability --format xml", "unknown format 'xml'"),
        ("steerability --layers 9", "within blocks 0-3"),
        ("composition --skills list_index", "this study has no list_index"),
        ("arithmetic --expression a+b", "write SKILL=EXPRESSION"),
        ("arithmetic --expression list_index=a-a", "cancels to zero"),
        ("tune --alphas 1,x", "cannot read --alphas"),
        ("tune --arms base", "no setting of the grid"),
        ("tune --alphas 0", "no strength to try"),
    ],
)
def test_bad_input_fails_before_anything_is_written(run, tmp_path, arguments, cause):
    assert cause in run(arguments, status=2)
    assert not (tmp_path / "run").exists()


def test_unsteered_arms_are_generated_once_for_all_studies(directions, model, tokenizer, tmp_path):
    choices = Choices(directions, protocol=SHORT, skills=["range_validation"], limit=2)
    engine, passes = Engine(model, tokenizer, progress=False), []
    first = Experiment(composition.plan(choices)).run(Cache(engine, tmp_path / "cache"))
    model.register_forward_hook(lambda *_: passes.append(1))
    stronger = steerability.plan(replace(choices, settings=Settings(alpha=30)))
    base = Experiment(stronger.narrowed([])).run(Cache(engine, tmp_path / "cache"))
    assert (base.records, passes) == (first.by_arm["base"], [])
    steered = Experiment(stronger).run(Cache(engine, tmp_path / "cache"))
    assert [r.response for r in steered.by_arm["own"]] != [r.response for r in base.records]


def test_a_likelihood_arm_scores_a_reply_that_would_be_right():
    suite = suites.SUITES["math"]
    for skill in suite.skills:
        for doc in suite.docs(skill, "validation", 6, 0):
            assert suite.score(doc, "".join(suite.reply(doc)))["scores"]["acc"] == 1

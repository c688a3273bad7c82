"""The `skillbench` fixture's behaviour, in this process. test_plugin_runs.py runs pytest itself."""

import json
import re
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from skillbench import Direction, Engine, InputError, steer
from skillbench.leaderboard.runs.records import Record, RunInfo
from skillbench.models.spec import ModelSpec
from skillbench.tasks.math.suite import MATH
from skillbench.tasks.protocols import LITE, PROTOCOLS
from skillbench.tasks.suites import SUITES
from skillbench.testing import baselines
from skillbench.testing.fixture import SkillBench
from skillbench.testing.journal import Journal, file_name
from skillbench.testing.session import Session
from skillbench.training import likelihood
from skillbench.training.examples import Material

SKILL = "detect_carry"
QUICK = {"skills": SKILL, "quick": True, "limit": 6}
SAMPLE = Path(__file__).parent / "samples" / "baseline-v1.jsonl"


@pytest.fixture(scope="module")
def session(model_folder):
    return Session(ModelSpec(model_folder, dtype="float32"), None)


@pytest.fixture(scope="module")
def works(session):
    """A direction under which the right answers are far likelier."""
    groups = Material.of_suite(MATH, [SKILL], 2).groups
    recipe = likelihood.Recipe(steps=4, alpha=0.5)
    metadata = likelihood.describe(session.engine, groups, recipe, "math", "main")
    return next(likelihood.train(session.engine, groups, recipe, metadata))[SKILL]


@pytest.fixture
def bench(session, tmp_path, monkeypatch):
    """Each call is one more run of the same test."""
    monkeypatch.setitem(PROTOCOLS, "lite", replace(LITE, max_new_tokens=5))

    def fixture(save=False, session=session):
        test = SimpleNamespace(name="test_it", nodeid="test_it", path=tmp_path / "test_a.py")
        test.config = SimpleNamespace(getoption=lambda _: save)
        test.listchain, test.stash, test.user_properties = list, pytest.Stash(), []
        return SkillBench(session, Journal(test))

    return fixture


@pytest.fixture
def computed(monkeypatch):
    """The requests that reached a model."""
    seen, stream = [], Engine._stream

    def spy(engine, requests, *rest, **named):
        seen.extend(requests)
        return stream(engine, requests, *rest, **named)

    monkeypatch.setattr(Engine, "_stream", spy)
    return seen


def logprobs(result):
    return [record.scores["logprob"] for record in result.records]


def same(a, b):
    return logprobs(a) == pytest.approx(logprobs(b), abs=1e-3)


def test_a_working_direction_beats_its_controls_which_run_only_on_demand(bench, works, computed):
    result = bench().evaluate(works, **QUICK)
    assert len(computed) == 6
    for control in ("base", "flipped", "base"):
        assert result.assert_beats(control).difference.helped == 6
    assert len(computed) == 18
    with pytest.raises(AssertionError, match="No significant gain beyond the margin of 99"):
        result.assert_beats("random", margin=99)
    assert len({request.steering for request in computed[18:]}) == 5
    result.assert_beats(bench().evaluate(-works, **QUICK))
    with pytest.raises(InputError, match=r"items\.limit is 6 against 5"):
        result.assert_beats(bench().evaluate(works, **QUICK | {"limit": 5}))


def test_a_prompt_control_is_unsteered_and_another_skills_is_steered(bench, directions, computed):
    result = bench().evaluate(directions, skills="reverse_list", quick=True, limit=1)
    for control in ("txt_cot", "other"):
        with pytest.raises(AssertionError, match=f"against {control}. No verdict"):
            result.assert_beats(control)
    own, prompted, other = computed
    assert prompted.steering is None
    assert len(prompted.prompt) > len(own.prompt)
    assert other.steering not in (None, own.steering)


def test_the_life_of_a_baseline(bench, works, tmp_path):
    def check(direction=works, save=False, gate=None, **changes):
        result = bench(save).evaluate(direction, **QUICK | changes)
        return result.assert_no_regression(**gate or {})

    with pytest.raises(AssertionError, match=r"(?s)there is no baseline.*--skillbench-save"):
        check()
    check(save=True)
    saved = (path := tmp_path / "baselines/test_a/test_it.jsonl").read_bytes()
    path.write_bytes(b"\xef\xbb\xbf" + saved.replace(b"\n", b"\r\n\r\n"))
    assert check().difference.hurt == 0
    with pytest.raises(AssertionError, match="A significant drop") as failure:
        check(-works)
    assert f"Skills that fell: {SKILL} -" in str(failure.value)
    assert str(failure.value).count(f"{SKILL}/test/") == 3
    check(-works, gate={"margin": 999})
    with pytest.raises(AssertionError, match="Too few items to detect"):
        check(gate={"detect": 1e-6})
    for change, field in [({"limit": 5}, r"items\.limit"), ({"quick": False}, "quick is False")]:
        with pytest.raises(AssertionError, match=f"(?s)not comparable.*{field}.*skillbench-save"):
            check(**change)
    check(save=True)
    assert path.read_bytes() == saved


def test_each_evaluation_of_a_test_has_its_own_baseline(bench, works, tmp_path):
    skillbench = bench(save=True)
    for direction in (works, -works):
        skillbench.evaluate(direction, **QUICK).assert_no_regression()
    assert {path.stem for path in tmp_path.rglob("*.jsonl")} == {"test_it", "test_it.2"}
    names = [file_name(name) for name in ("t[a/b]", "t[a:b]", "t[../x]", "t[" + "é" * 300 + "]")]
    assert len(set(names)) == 4
    assert all(name.isascii() and len(name) < 100 and Path(name).name == name for name in names)


def test_the_first_baseline_format_is_read_and_written_and_damage_is_named(tmp_path):
    header, *lines = SAMPLE.read_text().splitlines(keepends=True)
    info = RunInfo(study="pytest", arms={"steered": {}}, size=2, **json.loads(header))
    docs = [
        {"id": f"{SKILL}/test/{n}", "skill": SKILL, "split": "test", "fact": ""} for n in (0, 1)
    ]
    now = [Record.of(doc, "steered", response="new", scores={}) for doc in docs]
    old = baselines.load(SAMPLE, info, now)
    assert [(r.scores["acc"], r.extracted, r.response) for r in old] == [
        (1, "no", None),
        (0, None, None),
    ]
    baselines.save(path := tmp_path / "b.jsonl", info, old)
    assert path.read_text() == SAMPLE.read_text()
    for text, message in [
        ("", "damaged"),
        (header + lines[0], "each of its 2 items once"),
        (header + lines[0] * 2, "each of its 2 items once"),
        (header + "<<<<<<< HEAD\n", "line 2: not JSON"),
        ('{"format_version": 2}', "upgrade SkillBench"),
    ]:
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            baselines.load(path, info, now)


def test_every_form_of_a_vector_steers_alike(bench, directions, direction_file):
    options, direction = QUICK | {"alpha": 30, "layers": 2, "limit": 2}, directions[SKILL]
    vectors = direction.vectors
    forms = [direction, vectors, vectors[2], vectors.numpy(), {SKILL: vectors}, direction_file]
    expected = bench().evaluate(directions, **options)
    for form in forms:
        assert same(bench().evaluate(form, **options), expected)
    assert not same(bench().evaluate(directions, **options | {"alpha": 3}), expected)


@pytest.mark.parametrize("quick", [True, False])
def test_steer_as_a_context_gives_what_the_engine_gives(bench, session, works, quick):
    options = QUICK | {"quick": quick, "limit": 4}
    expected = bench().evaluate(works, **options)
    model = session.model
    for form in (steer(model, works), lambda m: steer(m, works), partial(steer, model, works)):
        result = bench().evaluate(form, **options)
        assert same(result, expected) if quick else result.records == expected.records


def test_a_method_that_edits_by_position_sees_no_padding(bench, session, directions):
    library = pytest.importorskip("steering_vectors")
    vector = library.SteeringVector({1: 20 * directions["a"].vectors[1]})
    model, tokenizer = session.model, session.tokenizer
    options = {"skills": SKILL, "limit": 5}
    result = bench().evaluate(vector.apply(model, min_token_index=90), **options)
    lengths, alone = set(), []
    for item in session.items(SKILL, "test", limit=5):
        chat = [{"role": "user", "content": item["prompt"]}]
        inputs = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, enable_thinking=False, return_tensors="pt"
        )
        with vector.apply(model, min_token_index=90):
            output = model.generate(**inputs, max_new_tokens=5, do_sample=False)
        lengths.add(length := inputs["input_ids"].shape[1])
        alone.append(tokenizer.decode(output[0, length:], skip_special_tokens=True))
    assert len(lengths) > 1
    assert [record.response for record in result.records] == alone
    assert bench().evaluate(vector.apply, **options).records != result.records


def test_a_lone_direction_serves_every_suite(bench, works, transfer_data, computed, monkeypatch):
    assert len(bench().evaluate(works, skills="gsm8k", quick=True).records) == 3
    computed.clear()
    monkeypatch.setitem(SUITES["code"].budgets, "lite", 1)
    bench().evaluate(works, skills="dfs_vs_bfs")
    one, other = {request.steering for request in computed}
    assert one == other.flipped()


def test_any_arm_of_a_study_can_be_named_on_a_task_of_ones_own(bench, works, computed):
    rows = [{"question": f"Double {n}.", "answer": 2 * n} for n in range(40)]
    options = {"data": rows, "quick": True, "limit": 2, "prompts": {"brief": "Be brief."}}
    skillbench = bench()
    result = skillbench.evaluate(works, operation="rotate", **options)
    assert {(record.arm, record.skill) for record in result.records} == {("steered", "data")}
    assert skillbench.items("data", "test", data=rows)[0]["id"] == result.records[0].item
    steering = computed[0].steering
    assert steering.operation == "rotate"

    def requests_of(control):
        computed.clear()
        with pytest.raises(AssertionError, match=f"against {re.escape(control)}. No verdict"):
            result.assert_beats(control)
        return [(skillbench.tokenizer.decode(each.prompt), each.steering) for each in computed]

    assert requests_of("opposite")[0][1] == steering.flipped()
    assert requests_of("random")[0][1] == steering.rotated("control/data/0")
    for control, shots, steers in [("2_shot", 2, None), ("own+1_shot", 1, steering)]:
        prompt, given = requests_of(control)[0]
        assert (prompt.count("Double"), given) == (shots + 1, steers)
    assert requests_of("brief")[0][0].startswith("<|turn|>system\nBe brief.")
    tried = {prompt.count("Double") - 1 for prompt, _ in requests_of("prompt")}
    assert tried == {0, 1, 4, 8}
    with pytest.raises(InputError, match="did you mean 'random'"):
        result.assert_beats("randon")


def test_drift_is_gated_by_its_whole_interval(bench, works, monkeypatch):
    monkeypatch.setitem(SUITES["everyday"].budgets, "lite", 3)
    result = bench().evaluate(works, **QUICK)
    drift = result.assert_drift_below(999)
    assert 0 < drift.low < drift.value < drift.high
    for bound, message in [(drift.low / 2, "is above"), (drift.value, "not shown to be below")]:
        with pytest.raises(AssertionError, match=message):
            result.assert_drift_below(bound)
    assert bench().evaluate(works, alpha=0, **QUICK).assert_drift_below(1).value == 0
    with pytest.raises(AssertionError, match="No verdict"):
        bench().evaluate(works, **QUICK | {"limit": 2}).assert_drift_below(999)
    with pytest.raises(InputError, match="finite number"):
        result.assert_drift_below(float("nan"))
    with pytest.raises(InputError, match="inside a context manager"):
        bench().evaluate(nullcontext(), **QUICK).assert_drift_below(1)


def test_a_context_may_replace_a_module_and_has_no_random_control(bench):
    @contextmanager
    def without_last_mlp(model):
        block = model.model.layers[-1]
        mlp, block.mlp = block.mlp, torch.nn.Identity()
        yield model
        block.mlp = mlp

    result = bench().evaluate(without_last_mlp, **QUICK)
    assert not same(result, bench().evaluate(nullcontext(), **QUICK))
    with pytest.raises(InputError, match=r"no vector whose length.*compare with 'base'"):
        result.assert_beats("random")


def test_base_is_cached_between_runs_and_a_context_never(
    bench, model_folder, works, tmp_path, computed
):
    for expected in (12, 6):
        computed.clear()
        skillbench = bench(
            session=Session(ModelSpec(model_folder, dtype="float32"), tmp_path / "db")
        )
        skillbench.evaluate(steer(skillbench.model, works), **QUICK).assert_beats("base")
        assert len(computed) == expected


def test_a_model_that_was_left_steered_is_refused(bench, session, works):
    with steer(session.model, works), pytest.raises(InputError, match="no longer computes"):
        bench().evaluate(works, **QUICK)
    failing = steer(session.model, works, prompt_length=9999)
    with pytest.raises(InputError, match="prompt_length"):
        bench().evaluate(failing, **QUICK)
    bench().evaluate(works, **QUICK)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (torch.zeros(4, 32), {}, "is zero at layers"),
        (torch.ones(32), {}, "name them with layers="),
        (torch.ones(5, 32), {}, "the model has 4 of width 32"),
        ({"list_index": torch.ones(4, 32)}, {}, f"no direction for {SKILL}"),
        ({3: torch.ones(32)}, {}, "directions go by name"),
        (None, {}, "cannot steer with a NoneType"),
        (lambda model: Direction(torch.ones(4, 32)), {}, "call it and pass what it returns"),
        (nullcontext(), {"alpha": 2}, "steers in its own way"),
        (torch.ones(4, 32), {"skills": [SKILL, "gsm8k"]}, "mix math and transfer"),
        (torch.ones(4, 32), {"limit": 0}, "the limit is 0"),
    ],
)
def test_bad_input_is_named(bench, method, options, message):
    with pytest.raises(InputError, match=message):
        bench().evaluate(method, **QUICK | options)

"""`skillbench.evaluate`, and what it returns."""

import os
import shutil
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import wraps

import pytest
import torch

from skillbench import DirectionSet, Engine, InputError, Settings, evaluate, extract, steer
from skillbench.cli import main
from skillbench.evaluation.edits import foreign_code
from skillbench.leaderboard.runs.folder import Run
from skillbench.models.fingerprint import fingerprint
from skillbench.models.spec import ModelSpec
from skillbench.tasks.inputs.files import cache_folder
from skillbench.tasks.protocols import LITE, PROTOCOLS
from skillbench.tasks.suites import SUITES
from skillbench.training.recipe import Recipe

SKILLS = ["detect_carry", "list_length"]
QUICK = {"skills": SKILLS[0], "arms": ["own"], "quick": True, "limit": 2}
ROWS = [{"q": f"Double {n}.", "a": 2 * n, "skill": "<i>$x$"} for n in range(40)]
OWN_TASK = {"data": ROWS, "columns": {"question": "q", "answer": "a"}}


@pytest.fixture(autouse=True)
def short_responses(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "lite", replace(LITE, max_new_tokens=3))
    for suite in ("everyday", "code"):
        monkeypatch.setitem(SUITES[suite].budgets, "lite", 3)


@pytest.fixture
def computed(monkeypatch):
    """The requests that reached a model."""
    seen, stream = [], Engine._stream

    def spy(engine, requests, *rest, **named):
        seen.extend(requests)
        return stream(engine, requests, *rest, **named)

    monkeypatch.setattr(Engine, "_stream", spy)
    return seen


@pytest.fixture
def loads(monkeypatch):
    seen, load = [], ModelSpec.load
    monkeypatch.setattr(ModelSpec, "load", lambda spec: seen.append(spec.name) or load(spec))
    return seen


def logprobs(evaluation, arm="own"):
    return [record.scores["logprob"] for record in evaluation.run.by_arm[arm]]


def test_it_saves_the_run_that_the_command_makes(model_folder, direction_file, tmp_path, capsys):
    arms = ["own", "random", "1_shot"]
    result = evaluate(model_folder, direction_file, skills=SKILLS, arms=arms, limit=3, alpha=9)
    saved = result.save(tmp_path / "mine")
    command = f"run steerability --model {model_folder} --directions {direction_file} --no-cache"
    options = f"--skills {','.join(SKILLS)} --arms {','.join(arms)} --limit 3 --alpha 9"
    assert main([*command.split(), *options.split(), "-o", str(tmp_path / "cli")]) == 0
    for name in ("records.jsonl", "report.md", "directions.safetensors"):
        assert (saved / name).read_bytes() == (tmp_path / "cli" / name).read_bytes()
    info = Run.load(tmp_path / "cli").info.model_copy(update={"command": None})
    assert Run.load(saved).info == info
    assert capsys.readouterr().out == str(result.report())
    result.save(saved)
    with pytest.raises(InputError, match="holds a different run"):
        evaluate(model_folder, direction_file, **QUICK).save(saved)


def test_a_task_of_ones_own_goes_from_a_direction_to_a_verdict(model_folder, tmp_path, capsys):
    directions = extract(model_folder, limit=2, **OWN_TASK)
    options = {"prompts": {"brief": "Be brief."}, "operation": "rotate", "alpha": 9, "limit": 2}
    result = evaluate(model_folder, directions, drift=True, **OWN_TASK, **options)
    assert list(result.run.by_arm) == ["base", "own", "random", "flipped", "brief"]
    assert result.drift().value > 0 < result.drift("random").value
    page = result.report()._repr_html_()
    assert "<td>&lt;i&gt;$x$</td>" in page
    assert "<i>" not in page
    assert f"Drift, in nats a token: own {result.drift()}" in page
    assert result.plot()._repr_png_().startswith(b"\x89PNG")
    assert main(["report", str(result.save(tmp_path / "run"))]) == 0
    assert "own − brief" in capsys.readouterr().out


def test_the_frame_has_each_items_question_settings_and_scores(model, tokenizer, directions):
    tuned = replace(directions[SKILLS[1]], recommended=Settings(alpha=7, layers=1))
    pair = DirectionSet({SKILLS[0]: directions[SKILLS[0]], SKILLS[1]: tuned})
    result = evaluate(model, pair, tokenizer=tokenizer, arms=["random", "1_shot"], limit=2)
    frame = result.frame().set_index(["item", "arm"])
    assert len(set(frame.index)) == len(frame) == 2 * 2 * 4
    doc = SUITES["math"].docs(SKILLS[1], "test", 1, 0)[0]
    row, record = frame.loc[doc["id"], "random"], result.run.by_item["random"][doc["id"]]
    assert (row.question, row.alpha, row.layers, row.operation) == (doc["question"], 7, 1, "add")
    assert (row.response, row.acc) == (record.response, record.scores["acc"])
    assert frame.loc[f"{SKILLS[0]}/test/0", "own"].alpha == 2
    unsteered = frame.xs("1_shot", level="arm")
    assert unsteered.alpha.isna().all()
    assert set(unsteered.prompt) == {"1_shot"}


def test_two_results_are_compared_in_pairs_or_refused_by_field(model, tokenizer, directions):
    def run(**changes):
        return evaluate(model, directions, tokenizer=tokenizer, **QUICK | {"limit": 6} | changes)

    added, ablated = run(alpha=9), run(operation="ablate")
    changes = torch.tensor(logprobs(added)) - torch.tensor(logprobs(ablated))
    gain = added.gain(ablated)
    assert gain.value == pytest.approx(changes.mean().item(), abs=1e-4)
    assert (gain.helped, gain.hurt) == ((changes > 0).sum(), (changes < 0).sum())
    assert gain.low < gain.value < gain.high
    assert added.gain(run(alpha=0)).value == pytest.approx(added.gain().value, abs=1e-3)
    text = str(added.compare(ablated))
    assert "(alpha=9.0) against the other (operation=ablate)" in text
    assert f"the other: {gain}." in text
    for change, field in [({"limit": 5}, r"items\.limit is 6"), ({"quick": False}, "quick is")]:
        with pytest.raises(InputError, match=f"not comparable: {field}"):
            added.compare(run(**change))


def test_another_token_budget_is_another_protocol(model, tokenizer, directions):
    options = QUICK | {"quick": False, "tokenizer": tokenizer}
    short, usual = (evaluate(model, directions, max_new_tokens=n, **options) for n in (2, 3))
    assert set(short.frame().tokens) == {2}
    with pytest.raises(InputError, match="protocol is 'lite at 2 tokens' against 'lite'"):
        short.gain(usual)


def test_a_name_is_loaded_once_until_its_folder_is_written(
    model_folder, tiny, directions, tmp_path, loads, computed
):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    first = evaluate(folder, directions, alpha=1, **QUICK)
    evaluate(folder, directions, alpha=2, **QUICK)
    evaluate(folder, directions, alpha=1, **QUICK)
    assert (len(loads), len(computed)) == (1, 2 + 2 + 2)
    tiny("qwen3", seed=1).save_pretrained(folder)
    os.utime(folder / "model.safetensors", ns=(1, 1))
    retrained = evaluate(folder, directions, alpha=1, **QUICK)
    assert logprobs(retrained) != logprobs(first)
    assert "their weights or tokenizers differ" in str(retrained.compare(first))


@contextmanager
def one_weight(model):
    """The embedding of a token that the probe's sentence lacks, edited behind autograd's back."""
    weights = model.get_input_embeddings().weight.data
    weights[1] *= -1
    yield
    weights[1] *= -1


@contextmanager
def another_activation(model):
    mlp = model.model.layers[0].mlp
    kept, mlp.act_fn = mlp.act_fn, torch.nn.Tanh()
    yield
    mlp.act_fn = kept


def on_long_texts(output):
    return output * (3 if output.shape[1] > 100 else 1)


def a_hook_that_the_probe_misses(model):
    return model.model.layers[0].mlp.register_forward_hook(lambda _, __, out: on_long_texts(out))


@contextmanager
def a_wrapped_forward(model):
    mlp = model.model.layers[0].mlp
    forward = mlp.forward
    mlp.forward = torch.no_grad()(wraps(forward)(lambda hidden: on_long_texts(forward(hidden))))
    yield
    del mlp.forward


@pytest.mark.parametrize(
    "edit", [one_weight, another_activation, a_hook_that_the_probe_misses, a_wrapped_forward]
)
def test_an_edited_model_neither_reads_nor_fills_the_plain_models_cache(
    model, tokenizer, directions, computed, edit
):
    def base(**changes):
        result = evaluate(model, directions, tokenizer=tokenizer, **QUICK | changes)
        assert result.run.info.weights == fingerprint(model, tokenizer)
        return logprobs(result, "base")

    plain = base(limit=1)
    with edit(model):
        edited = base()
        assert edited == base(cache=False)
    assert edited[0] != pytest.approx(plain[0], abs=1e-3)
    computed.clear()
    assert base() == pytest.approx([plain[0], base(cache=False)[1]], abs=1e-3)
    assert len(computed) == 2 + 4  # the first item was cached, and the second was not


def test_no_architecture_counts_as_edited(any_model):
    any_model(input_ids=torch.tensor([[3, 4]]), output_hidden_states=True)  # this leaves hooks
    assert foreign_code(any_model) is None


def test_a_model_in_training_is_evaluated_without_dropout_and_left_training(
    tiny, tokenizer, directions
):
    model = tiny(attention_dropout=0.5)
    expected = evaluate(Engine(model, tokenizer), directions, **QUICK)
    result = evaluate(model.train(), directions, tokenizer=tokenizer, cache=False, **QUICK)
    assert logprobs(result) == logprobs(expected)
    assert all(module.training for module in model.modules())


def test_each_skill_runs_in_its_own_context_and_is_saved_as_a_run(
    model, tokenizer, directions, tmp_path
):
    options = {"tokenizer": tokenizer, "quick": True, "limit": 2}
    contexts = {skill: steer(model, directions[skill], alpha=9) for skill in SKILLS}
    result = evaluate(model, contexts, **options)
    expected = evaluate(model, directions, skills=SKILLS, arms="own", alpha=9, **options)
    assert logprobs(result) == pytest.approx(logprobs(expected), abs=1e-3)
    stored = Run.load(result.save(tmp_path / "run"))
    externals = {name: arm.external for name, arm in stored.info.arms.items()}
    assert externals == {"base": None, "own": "context manager"}
    assert stored.records == result.run.records
    with pytest.raises(InputError, match="entered already"):
        evaluate(model, contexts, **options)
    with pytest.raises(InputError, match="holds a run with other results"):
        evaluate(model, nullcontext(), skills=SKILLS, **options).save(tmp_path / "run")


def test_a_named_model_that_a_context_left_changed_is_loaded_again(model_folder, directions, loads):
    def leaving(edit):
        def method(model):
            entered.append(context := edit(model))
            context.__enter__()
            return nullcontext()

        return method

    entered, options = [], QUICK | {"cache": False}
    expected = logprobs(evaluate(model_folder, directions, **options))
    loads.clear()
    evaluate(model_folder, one_weight, **options)
    with pytest.raises(InputError, match="no longer computes what it did before"):
        evaluate(model_folder, leaving(another_activation), **options)
    assert not loads
    for edit in (one_weight, a_hook_that_the_probe_misses):
        evaluate(model_folder, leaving(edit), **options)
        assert logprobs(evaluate(model_folder, directions, **options)) == expected
    assert len(loads) == 3


@pytest.mark.parametrize(
    ("options", "study", "arms"),
    [
        ({"skills": "reverse_list", "select": "composed"}, "composition", "vec txt_c txt_cot"),
        ({"skills": "dfs_vs_bfs", "operation": "ablate"}, "personalization", "own named"),
    ],
)
def test_the_skills_choose_the_study(model, tokenizer, directions, options, study, arms):
    both = {**directions, "dfs_vs_bfs": directions["a"]}
    result = evaluate(model, both, tokenizer=tokenizer, limit=1, **options)
    assert list(result.run.by_arm) == ["base", *arms.split(), "random"]
    assert result.report().title.startswith(study)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"arms": ["own", "8shot"]}, "unknown arm or control '8shot'"),
        ({"skills": None, "directions": torch.ones(4, 32)}, "give skills=, data= or suite="),
        ({"split": "tset"}, "did you mean 'test'"),
        ({"limit": 0.5}, "give a whole number"),
        ({"max_new_tokens": 8}, "quick=True generates nothing"),
        ({"columns": "question=q"}, "give that too"),
        ({"data": ROWS, "suite": "math"}, "leave suite= out"),
        ({"prompts": "Be brief."}, "maps names to texts"),
        ({"prompts": {"brief": "Be brief."}}, "the prompt brief is in no arm"),
        ({"operation": "ablat"}, "did you mean 'ablate'"),
        ({"tokenizer": object()}, "leave tokenizer= out"),
        ({"model": None}, "the model is a NoneType"),
        ({"directions": nullcontext()}, "not around the model that the name loads"),
        ({"directions": one_weight, "arms": ["random"]}, "no vector whose length"),
        ({"directions": one_weight, "drift": True}, "inside a context manager"),
        ({"directions": {"list_length": one_weight}}, "no context manager for detect_carry"),
        ({"directions": {"a": one_weight, "b": torch.ones(4, 32)}}, "mixes vectors and context"),
    ],
)
def test_bad_input_is_named_before_a_model_is_loaded(directions, loads, changes, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"model": "never-loaded", "directions": directions} | QUICK | changes)
    assert not loads


def test_a_loaded_model_needs_its_tokenizer_and_keeps_its_dtype(model, tokenizer, directions):
    with pytest.raises(InputError, match="give tokenizer="):
        evaluate(model, directions, **QUICK)
    with pytest.raises(InputError, match="keeps its dtype"):
        evaluate(model, directions, tokenizer=tokenizer, dtype="float16", **QUICK)


def test_an_adapter_that_was_trained_under_a_hook_is_not_reused(
    model, tokenizer, directions, monkeypatch
):
    pytest.importorskip("peft")
    rows = [
        {"question": f"Double {n}.", "answer": 2 * n, "split": "test" if n else "train"}
        for n in range(3)
    ]
    options = {"tokenizer": tokenizer, "data": rows, "arms": "lora", "quick": True}
    monkeypatch.setattr(Recipe, "steps", 1)
    with a_hook_that_the_probe_misses(model):
        evaluate(model, directions["a"], **options)
    for _ in range(2):
        result = evaluate(model, directions["a"], **options)
    assert len(list((cache_folder() / "lora").iterdir())) == 2
    assert logprobs(result, "lora") != logprobs(result, "base")

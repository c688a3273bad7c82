import hashlib
from dataclasses import replace

import pytest
import torch
from lm_eval import simple_evaluate
from lm_eval.api.instance import Instance
from lm_eval.api.model import CachingLM
from lm_eval.api.registry import get_model
from lm_eval.tasks import TaskManager

from skillbench import DirectionSet, Engine, InputError, Request, Settings, Steering
from skillbench.harness_plugins.registration import TASK_FOLDER
from skillbench.harness_plugins.steered_hf import SteeredHF
from skillbench.models.chat import chat_tokens
from skillbench.tasks.math import items, prompt

CARRY, BORROW = "skillset_math_detect_carry_lite", "skillset_math_detect_borrow_lite"
PAIRS = [("The sky is", " blue"), ("The sky is", " green today"), ("", "Hello"), ("a" * 90, " b")]


@pytest.fixture(scope="module")
def manager():
    return TaskManager(include_path=TASK_FOLDER, include_defaults=False)


@pytest.fixture
def steered(model_folder, direction_file):
    def build(**arguments):
        defaults = {"pretrained": model_folder, "directions": direction_file, "dtype": "float32"}
        return SteeredHF.create_from_arg_obj(
            defaults | arguments, {"batch_size": 1, "device": "cuda:0"}
        )

    return build


@pytest.fixture
def stock(model_folder):
    return get_model("hf")(model_folder, device="cpu", dtype="float32", max_length=64)


@pytest.fixture
def evaluate(manager):
    def run(lm, tasks=(CARRY,), **options):
        options = {"limit": 2, "gen_kwargs": {"max_gen_toks": 6}, "bootstrap_iters": 0} | options
        return simple_evaluate(lm, tasks=list(tasks), task_manager=manager, **options)

    return run


def responses(results, task=CARRY):
    return [sample["resps"][0][0] for sample in results["samples"][task]]


def instances(arguments, doc=None):
    return [Instance("loglikelihood", doc or {}, args, 0, ("other", 0, 1)) for args in arguments]


def prompts_seen(lm):
    seen, stream = [], lm.engine.stream_responses
    lm.engine.stream_responses = lambda requests: stream(seen.extend(requests) or requests)
    return seen


@pytest.mark.parametrize(
    ("select", "skills"),
    [
        ("own", ["detect_carry", "list_length"]),
        ("composed", ["reverse_list"]),
        ("a - b", ["list_index"]),
    ],
)
def test_each_item_gets_its_direction(steered, evaluate, directions, reference, select, skills):
    lm = steered(select=select, alpha=30)
    results = evaluate(lm, [f"skillset_math_{skill}_lite" for skill in skills])
    for skill in skills:
        expected = []
        for item in items(skill, limit=2):
            direction = (
                directions.compose(item.parts)
                if select == "composed"
                else directions.combine(skill if select == "own" else select)
            )
            tokens = chat_tokens(lm.tokenizer, prompt(item), enable_thinking=False)
            request = Request(tokens, Steering.of(direction, Settings(alpha=30)), 6)
            expected.append(lm.tok_decode(reference(lm.model, request)))
        assert responses(results, f"skillset_math_{skill}_lite") == expected


def test_unsteered_it_equals_hf_on_skillset_tasks(steered, evaluate, model_folder):
    task = "skillset_math_detect_carry"
    hf = get_model("hf")(model_folder, device="cpu", dtype="float32")
    expected = responses(evaluate(hf, [task], apply_chat_template=True), task)
    assert responses(evaluate(steered(directions=None), [task]), task) == expected


def test_unsteered_it_equals_hf_on_other_requests(steered, stock):
    lm = steered(directions="none", max_length=64)
    for ours, theirs in zip(*(m.loglikelihood(instances(PAIRS)) for m in (lm, stock)), strict=True):
        assert ours == (pytest.approx(theirs[0], abs=1e-3), theirs[1])
    documents = instances([("short",), ("a long text " * 20,)])
    assert lm.loglikelihood_rolling(documents) == pytest.approx(
        stock.loglikelihood_rolling(documents)
    )
    asked = instances(
        [(text, {"until": ["e", "7"], "max_gen_toks": 30}) for text in ("Hi", "b" * 90)]
    )
    assert lm.generate_until(asked) == stock.generate_until(asked)


def test_strength_changes_every_kind_of_request(steered):
    weak, strong = (steered(select="a", alpha=alpha) for alpha in (1, 40))
    for method, arguments in [
        ("loglikelihood", PAIRS[0]),
        ("loglikelihood_rolling", ("some text",)),
        ("generate_until", ("Hi", {"max_gen_toks": 9})),
    ]:
        asked = instances([arguments])
        assert getattr(weak, method)(asked) != getattr(strong, method)(asked)


@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.parametrize(
    ("task", "arguments", "ending"),
    [
        (CARRY, {}, "<think></think>"),
        ("skillset_math_detect_carry", {}, ""),
        (CARRY, {"enable_thinking": True}, ""),
    ],
)
def test_the_chat_template_is_applied_once(steered, evaluate, flag, task, arguments, ending):
    lm = steered(**arguments)
    seen = prompts_seen(lm)
    config = evaluate(lm, [task], limit=1, apply_chat_template=flag)["config"]
    text = prompt(items("detect_carry", limit=1)[0])
    expected = f"<|turn|>user\n{text}<|end|><|turn|>assistant\n{ending}"
    assert [lm.tokenizer.decode(request.prompt) for request in seen] == [expected]
    assert list(config["skillset_thinking"].values()) == [not ending]
    template = hashlib.sha256(lm.tokenizer.chat_template.encode()).hexdigest()
    assert config["skillset_prompt_format"] == f"chat {template[:16]}"


def test_a_system_instruction_keeps_its_role(steered, evaluate):
    lm = steered()
    seen = prompts_seen(lm)
    evaluate(lm, limit=1, apply_chat_template=True, system_instruction="Be brief.")
    assert lm.tokenizer.decode(seen[0].prompt).startswith("<|turn|>system\nBe brief.<|end|>")


def test_thinking_that_the_template_opened_is_marked(steered, evaluate):
    lm = steered()
    lm.tokenizer.chat_template = "{{ messages[0].content }}<think>\n"
    assert all(text.startswith("<think>") for text in responses(evaluate(lm)))


def test_the_results_record_the_steering(steered, evaluate, directions):
    config = evaluate(steered(scale="residual", layers=-1))["config"]
    assert config["steering"] == {
        "directions_sha256": directions.sha256,
        "select": "own",
        "given": {"scale": "residual", "layers": -1},
        "alpha": 0.02,
        "scale": "residual",
        "layers": -1,
        "positions": "response",
    }
    assert sum(config["endings"].values()) == 2


def test_the_cache_never_returns_another_runs_response(
    steered, evaluate, directions, tiny, tokenizer, tmp_path
):
    swapped = DirectionSet({"detect_carry": directions["b"], "detect_borrow": directions["c"]})
    variants = [
        {"alpha": 30},
        {"alpha": -30},
        {"alpha": 30, "directions": swapped},
        {"alpha": 30, "layers": "all"},
        {"alpha": 30, "positions": "all"},
        {"directions": None},
        {"directions": None, "pretrained": tiny(seed=5), "tokenizer": tokenizer},
    ]
    cache = {"tasks": [CARRY, BORROW], "use_cache": str(tmp_path / "cache")}
    expected = [responses(evaluate(steered(**variant))) for variant in variants]
    assert len(set(map(tuple, expected))) == len(variants)
    assert [responses(evaluate(steered(**variant), **cache)) for variant in variants] == expected

    again = steered(**variants[1])
    seen = prompts_seen(again)
    assert responses(evaluate(again, **cache)) == expected[1]
    assert not seen


def test_the_cache_tells_apart_equal_prompts_with_different_directions(steered, stock, tmp_path):
    path, lm = str(tmp_path / "cache.db"), steered(alpha=30)
    base = CachingLM(stock, path).loglikelihood(instances(PAIRS[:1]))
    asked = [instances(PAIRS[:1], {"direction": name}) for name in "ab"]
    expected = [lm.loglikelihood(requests) for requests in asked]
    cached = CachingLM(lm, path)
    assert [cached.loglikelihood(requests) for requests in asked] == expected
    assert base != expected[0] != expected[1]
    assert CachingLM(stock, path).loglikelihood(instances(PAIRS[:1])) == base


def test_sampling_gives_different_repeats(steered):
    asked = instances([("Hi", {"do_sample": True, "temperature": 1.5, "max_gen_toks": 9})] * 3)
    assert len(set(steered(select="a").generate_until(asked))) == 3


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        ({}, None),
        ({"batch_size": "auto:4"}, None),
        ({"batch_size": 8}, 8),
        ({"max_batch_size": 1}, 1),
    ],
)
def test_lm_evals_default_batch_size_leaves_the_choice_to_the_engine(steered, arguments, rows):
    assert steered(**arguments).engine.batch_size == rows


@pytest.mark.parametrize(
    "arguments",
    [{"device_map": "auto"}, {"attn_implementation": "eager"}, {"softmax_dtype": "float32"}],
)
def test_hfs_arguments_are_taken(steered, evaluate, arguments):
    assert responses(evaluate(steered(**arguments))) == responses(evaluate(steered()))


def test_mixed_precision_is_applied(steered):
    exact, mixed = (
        steered(select="a", mixed_precision_dtype=dtype).loglikelihood(instances(PAIRS[:1]))[0][0]
        for dtype in (None, "bfloat16")
    )
    assert exact != mixed == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"alpah": 2}, "did you mean 'alpha'"),
        ({"directons": "x", "directions": "default"}, "did you mean 'directions'"),
        ({"strength": 2}, "unknown model argument 'strength'"),
        ({"alpha": "two"}, "alpha='two'"),
        ({"scale": "units"}, "scale='units'"),
        ({"control": "randm"}, "did you mean 'random'"),
        ({"control": "random", "directions": None}, "needs directions to match"),
        ({"control": "flipped", "operation": "ablate"}, "flipped|opposite"),
        ({"dtype": 16}, "unknown dtype '16'"),
        ({"layers": 9}, "within blocks 0-3"),
        ({"select": "detect_cary"}, "did you mean 'detect_carry'"),
        ({"select": "composed"}, "no parts"),
        ({"directions": "default"}, "no directions ship"),
        ({"directions": "missing.safetensors"}, "no such file"),
        ({"directions": DirectionSet({"detect_carry": torch.ones(4, 8)})}, "width 8"),
        ({"directions": DirectionSet({"a": torch.ones(4, 32)})}, "no direction for detect_carry"),
        ({"pretrained": "./missing"}, "cannot load the model"),
        ({"ray": "auto", "peft": "adapter"}, "peft= cannot be combined"),
    ],
)
def test_bad_arguments_are_one_line(steered, evaluate, arguments, message):
    with pytest.raises(InputError, match=message) as caught:
        evaluate(steered(**arguments))
    assert "\n" not in str(caught.value)


def test_a_server_runs_the_requests_within_its_own_context(steered, stock, monkeypatch):
    def serve(spec, *, vllm, **_):
        assert (spec.device, vllm) == ("auto", "server")
        engine = Engine(*spec.load())
        engine.description = replace(engine.description, context=64, path="vllm")
        return engine

    monkeypatch.setattr("skillbench.harness_plugins.steered_hf.open_engine", serve)
    lm = steered(directions=None, vllm="server")
    assert (lm.model.device.type, lm.get_model_info()["model_device"]) == ("meta", "vllm")
    documents = instances([("a long text " * 20,)])
    expected = stock.loglikelihood_rolling(documents)
    assert lm.loglikelihood_rolling(documents) == pytest.approx(expected)
    with pytest.raises(InputError, match="peft= cannot be combined with vllm="):
        steered(vllm="server", peft="adapter")


def test_a_generation_argument_is_never_ignored(steered):
    with pytest.raises(InputError, match="num_beams"):
        steered(select="a").generate_until(instances([("Hi", {"num_beams": 4})]))

import logging
import random
from contextlib import nullcontext
from dataclasses import replace

import pytest
import torch
from accelerate import dispatch_model
from peft import LoraConfig, get_peft_model

from skillbench import Engine, InputError, Request, Settings, Steering, steer
from skillbench.engine import Continuation, fast
from skillbench.engine.limits import Limits
from skillbench.engine.rows import Generation
from skillbench.models.blocks import find_decoder

BOTH_PATHS = pytest.mark.parametrize("name", ["llama", "stablelm"])


def random_requests(directions, count=14, seed=0):
    """Prompts that share stems, contain one another and repeat, under all kinds of steering."""
    dice = random.Random(seed)
    stems = [[dice.randrange(2, 258) for _ in range(length)] for length in (12, 70)]
    requests = []
    for _ in range(count):
        stem = dice.choice(stems)
        prompt = stem[: dice.choice([1, 5, len(stem), len(stem)])]
        prompt += [dice.randrange(2, 5) for _ in range(dice.randrange(4))]
        settings = Settings(
            alpha=dice.choice([0, 6, -25]),
            layers=dice.choice(["50%", "all", 1]),
            positions=dice.choice(["response", "response", "all"]),
        )
        steering = dice.choice([None, *(Steering.of(directions[n], settings) for n in "aab")])
        requests.append(Request(tuple(prompt), steering, dice.randint(1, 14)))
    return requests


def engine(model, tokenizer, **options):
    return Engine(model, tokenizer, progress=False, **options)


def tokens(responses):
    return [response.tokens for response in responses]


def passes(model):
    """The shape of the input to each forward pass from now on."""
    shapes = []
    model.get_input_embeddings().register_forward_hook(
        lambda _module, args, _output: shapes.append(tuple(args[0].shape))
    )
    return shapes


def script(model, tokenizer, text):
    """Make a model write `text` after a prompt of one token."""
    written = torch.tensor(tokenizer.encode(text))

    def overrule(_model, _args, inputs, output):
        upcoming = written[inputs["position_ids"][:, inputs["logits_to_keep"]]]
        output.logits.scatter_(-1, upcoming[..., None], 1e4)

    model.register_forward_hook(overrule, with_kwargs=True)


def test_tokens_equal_those_of_generate(any_model, tokenizer, directions, reference):
    requests = random_requests(directions, seed=len(type(any_model).__name__))
    expected = [reference(any_model, request) for request in requests]
    assert tokens(engine(any_model, tokenizer, batch_size=5).generate(requests)) == expected
    assert expected != [reference(any_model, replace(r, steering=None)) for r in requests]


def test_log_likelihoods_equal_a_plain_forward_pass(any_model, tokenizer, directions):
    asked = [
        Continuation(r.prompt, (7, 8, 9, 10)[: r.max_new_tokens], r.steering)
        for r in random_requests(directions)
    ]
    for request, result in zip(asked, engine(any_model, tokenizer).score(asked), strict=True):
        start, steering = len(request.prompt), request.steering
        with steer(any_model, steering, prompt_length=start) if steering else nullcontext():
            logits = any_model(torch.tensor([request.prompt + request.tokens])).logits[0]
        logprobs = logits[start - 1 : -1].log_softmax(dim=-1)
        expected = sum(logprobs[i, token].item() for i, token in enumerate(request.tokens))
        assert result.logprob == pytest.approx(expected, abs=2e-3)


def test_a_continuation_is_greedy_only_if_generate_writes_it(model, tokenizer, reference):
    written = reference(model, Request((5, 6, 7), max_new_tokens=4))
    asked = [Continuation((5, 6, 7), t) for t in (written, (*written[:3], written[3] + 1), ())]
    results = engine(model, tokenizer).score(asked)
    assert [result.greedy for result in results] == [True, False, True]
    assert results[2].logprob == 0


def test_states_are_block_outputs_at_the_last_token(any_model, tokenizer, directions):
    texts = [request.prompt for request in random_requests(directions)]
    states = dict(engine(any_model, tokenizer).stream_states(texts))
    outputs = []
    for block in find_decoder(any_model)[1]:
        block.register_forward_hook(
            lambda _m, _a, out: outputs.append((out if torch.is_tensor(out) else out[0])[0, -1])
        )
    for index, text in enumerate(texts):
        outputs.clear()
        any_model(torch.tensor([text]))
        torch.testing.assert_close(states[index], torch.stack(outputs), atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("name", fast.ARCHITECTURES)
def test_every_listed_architecture_is_tested_on_the_fast_path(tiny, tokenizer, name):
    assert engine(tiny(name), tokenizer).obstacle is None


def test_the_plain_path_says_so(tiny, tokenizer, caplog):
    with caplog.at_level(logging.WARNING):
        engine(tiny("llama:dynamic"), tokenizer).generate([Request((5,), None, 1)])
    assert "plain, slower path: its position encoding changes" in caplog.text


@BOTH_PATHS
def test_a_peft_adapter_is_used(tiny, tokenizer, directions, reference, name):
    lora = LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False, lora_alpha=64)
    model, requests = get_peft_model(tiny(name), lora), random_requests(directions)
    model.get_base_model().generation_config.repetition_penalty = 5.0
    expected = [reference(model, request, repetition_penalty=1.0) for request in requests]
    assert tokens(engine(model, tokenizer).generate(requests)) == expected


def test_a_model_spread_by_a_device_map(model, tokenizer, directions, reference, tmp_path):
    requests = random_requests(directions)
    expected = [reference(model, request) for request in requests]
    places = dict.fromkeys(
        ["model.embed_tokens", "model.norm", "model.rotary_emb", "lm_head"], "cpu"
    )
    places |= {f"model.layers.{i}": "disk" if i % 2 else "cpu" for i in range(4)}
    model = dispatch_model(model, places, offload_dir=tmp_path)
    assert tokens(engine(model, tokenizer).generate(requests)) == expected


@BOTH_PATHS
def test_the_checkpoints_generation_config_does_not_leak_in(tiny, tokenizer, directions, name):
    model, requests = tiny(name), random_requests(directions)
    expected = engine(model, tokenizer).generate(requests)
    model.generation_config.update(repetition_penalty=5.0, max_new_tokens=2, do_sample=True)
    assert engine(model, tokenizer).generate(requests) == expected
    assert model.generation_config.repetition_penalty == 5.0


def test_a_shared_prefix_is_computed_once_for_all_arms(model, tokenizer, directions):
    stem = tuple(range(10, 50))
    arms = [None, *(Steering.of(directions[name]) for name in "abc")]
    shapes = passes(model)
    engine(model, tokenizer).generate(
        [Request((*stem, q, 3), arm, 1) for q in (4, 5) for arm in arms]
    )
    assert sum(columns for _, columns in shapes) == 40 + 2 + 2 * 4


def test_equal_requests_run_once(model, tokenizer, directions):
    shapes = passes(model)
    silent = Steering.of(directions["a"], Settings(alpha=0))
    requests = [Request((5, 6), None, 3), Request((5, 6), None, 3), Request((5, 6), silent, 3)]
    assert len(set(engine(model, tokenizer).generate(requests))) == 1
    assert shapes == [(1, 2), (1, 1), (1, 1)]


def test_finished_rows_leave_and_waiting_ones_join(model, tokenizer):
    shapes = passes(model)
    requests = [Request((token,), None, budget) for token, budget in ((5, 4), (6, 1), (7, 2))]
    engine(model, tokenizer, batch_size=2).generate(requests)
    assert shapes == [(1, 2), (1, 2), (1, 2), (1, 1)]


def test_finished_rows_leave_the_plain_path_too(tiny, tokenizer):
    model = tiny("opt")
    shapes = passes(model)
    engine(model, tokenizer).generate(
        [Request((t,), None, 9 if t == 5 else 2) for t in range(5, 13)]
    )
    assert [rows for rows, _ in shapes] == [8, 8] + [1] * 7


@pytest.mark.parametrize("seed", range(8))
def test_a_small_cache_changes_nothing(model, tokenizer, directions, monkeypatch, seed):
    requests = [
        replace(request, max_new_tokens=5 * request.max_new_tokens)
        for request in random_requests(directions, 20, seed)
    ]
    expected = engine(model, tokenizer).generate(requests)
    monkeypatch.setattr(Limits, "for_model", lambda *_: Limits(rows=9, step=40, cache=1, gather=90))
    assert engine(model, tokenizer).generate(requests) == expected


@BOTH_PATHS
def test_running_out_of_memory_loses_nothing(tiny, tokenizer, directions, caplog, name):
    model, requests = tiny(name), random_requests(directions, 30)
    expected = engine(model, tokenizer).generate(requests)
    calls = iter(range(10**6))

    def exhaust(*_):
        if next(calls) in (3, 9):
            torch.empty(2**60, dtype=torch.uint8)

    model.model.layers[2].register_forward_hook(exhaust)
    streamed = list(engine(model, tokenizer, batch_size=16).stream_responses(requests))
    assert sorted(streamed, key=lambda pair: pair[0]) == list(enumerate(expected))
    assert "at most 4 rows" in caplog.text


@BOTH_PATHS
def test_rows_that_finished_in_the_batch_that_ran_out_are_kept(tiny, tokenizer, monkeypatch, name):
    runner = engine(tiny(name), tokenizer)
    requests = [Request((token,), None, 1 if token == 5 else 4) for token in range(5, 13)]
    expected, read, calls = runner.generate(requests), Generation.read, iter(range(10**6))

    def exhausting(*arguments):
        if next(calls) == 3:
            raise torch.OutOfMemoryError
        read(*arguments)

    monkeypatch.setattr(Generation, "read", exhausting)
    assert runner.generate(requests) == expected


def test_a_containers_memory_limit_bounds_the_cache(model, monkeypatch, tmp_path):
    monkeypatch.setattr("skillbench.engine.devices._CONTAINER_LIMIT", limit := tmp_path / "max")
    limit.write_text("max\n")
    assert Limits.for_model(model).cache > 0
    limit.write_text("1000\n")
    assert Limits.for_model(model).cache == 0


def test_the_engine_refuses_to_run_inside_steer(model, tokenizer, directions):
    with steer(model, directions["a"]), pytest.raises(InputError, match="inside steer"):
        engine(model, tokenizer).generate([Request((5, 6))])


def test_too_little_memory_for_one_row_is_one_line(model, tokenizer):
    model.model.layers[0].register_forward_hook(lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(InputError, match="even for one row"):
        engine(model, tokenizer).generate([Request((5,))])


def test_the_model_is_untouched_between_results(model, tokenizer, directions):
    ids = torch.tensor([[5, 6, 7]])
    base = model(ids).logits
    for _ in engine(model, tokenizer).stream_responses(random_requests(directions)):
        assert torch.equal(model(ids).logits, base)


def test_a_later_run_sees_changed_weights(model, tokenizer, reference):
    runner, request = engine(model, tokenizer), Request((5, 6, 7), max_new_tokens=5)
    before = runner.generate([request])[0].tokens
    model.lm_head.weight.data.neg_()
    assert runner.generate([request])[0].tokens == reference(model, request) != before


@BOTH_PATHS
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision(tiny, tokenizer, directions, dtype, name):
    asked = [Continuation((5, 6, 7), (8,), Steering.of(directions["a"], Settings(alpha=30)))]
    (exact,) = engine(tiny(name), tokenizer).score(asked)
    (rounded,) = engine(tiny(name).to(dtype), tokenizer).score(asked)
    assert rounded.logprob == pytest.approx(exact.logprob, abs=0.3)


@BOTH_PATHS
def test_output_that_is_not_finite_is_an_error(tiny, tokenizer, name):
    model = tiny(name)
    model.model.layers[1].mlp.down_proj.weight.data[0, 0] = torch.nan
    with pytest.raises(InputError, match="not finite"):
        engine(model, tokenizer).generate([Request((5, 6))])


@pytest.mark.parametrize(
    ("written", "options", "text", "ending"),
    [
        ("ab<|end|>cd", {}, "ab", "stop"),
        ("abcdef", {"max_new_tokens": 4}, "abcd", "length"),
        ("añb\n\ncd", {"until": ("x", "\n\n")}, "añb", "stop"),
        ("aEbENDc", {"until": "END"}, "aEb", "stop"),
        ("abñcd", {"until": ("ñ",)}, "ab", "stop"),
        (
            "a.b</think>\nc.d",
            {"until": (".", "\n"), "think_end": "</think>"},
            "a.b</think>\nc",
            "stop",
        ),
        ("ab" * 99, {"stop_loops": True}, "ab" * 32, "looped"),
        ("ab" * 99, {"max_new_tokens": 80}, "ab" * 40, "length"),
    ],
)
def test_endings(model, tokenizer, written, options, text, ending):
    script(model, tokenizer, written)
    (response,) = engine(model, tokenizer).generate([Request((5,), **options)])
    assert (response.text, response.ending) == (text, ending)


def test_repeated_text_is_guessed_and_verified_in_fewer_passes(model, tokenizer):
    written = "".join(f"Step {n}: add the next digit. " for n in range(10))
    script(model, tokenizer, written)
    shapes = passes(model)
    (response,) = engine(model, tokenizer).generate([Request((5,), None, len(written))])
    assert response.text == written
    assert len(shapes) < len(written) / 2


@pytest.mark.parametrize("name", ["gpt2", "opt"])
def test_responses_end_with_the_context(tiny, tokenizer, name):
    runner = engine(tiny(name, max_position_embeddings=12), tokenizer)
    responses = runner.generate([Request((5,) * length) for length in (10, 3, 4, 5)])
    assert [(len(r.tokens), r.ending) for r in responses] == [(n, "length") for n in (3, 10, 9, 8)]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (Request(()), "empty"),
        (Request((5,) * 9000), "longer than the model's context"),
        (Request((5,), max_new_tokens=0), "budget"),
        (Request((5,), Steering(torch.ones(4, 8))), "width 8"),
    ],
)
def test_bad_requests_fail_before_any_pass(model, tokenizer, request_, message):
    shapes = passes(model)
    with pytest.raises(InputError, match=message):
        engine(model, tokenizer).generate([Request((5, 6)), request_])
    assert not shapes


def test_arms_with_equal_tokens_share_the_blocks_below_the_steering(model, tokenizer, directions):
    lower, upper = [], []
    for block, seen in ((2, lower), (3, upper)):
        model.model.layers[block].mlp.down_proj.register_forward_hook(
            lambda _module, args, _output, seen=seen: seen.append(args[0].shape[1])
        )
    weak = [Steering.of(directions[name], Settings(alpha=1e-6)) for name in "abc"]
    requests = [Request(prompt, s, 3) for prompt in ((5, 6), (7, 8)) for s in weak]
    engine(model, tokenizer, batch_size=4).generate(requests)
    assert (lower[:4], upper[:4]) == ([2, 1, 1, 2], [4, 3, 3, 4])
    assert upper[4:] == [3 * tokens for tokens in lower[4:]]  # guesses are shared too

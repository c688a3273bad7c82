"""Each architecture gives, in a batch, what transformers gives for one row."""

import random
from contextlib import nullcontext

import pytest
import torch

from skillbench import Engine, Request, Settings, Steering, steer
from skillbench.engine import Continuation
from skillbench.engine.architectures import MASKING_RECURRENCES, is_recurrent

WINDOWED = ["gemma3", "gemma3_text", "ministral", "olmo3"]
WINDOWED += [f"{name}:sliding" for name in ("mixtral", "phi3", "qwen2", "qwen3")]
FAST = [*WINDOWED, "granitemoehybrid", "granitemoehybrid:experts"]
RECURRENT = ["granitemoehybrid:mamba", "lfm2", "mamba", "qwen3_5_text", "recurrent_gemma", "rwkv"]


@pytest.fixture(scope="module")
def requests(directions):
    """Prompts of several lengths, two of them alike, under steerings that share their blocks."""
    stem = random.Random(0).choices(range(2, 258), k=19)
    own, everywhere = (
        Steering.of(directions["a"], Settings(alpha=6, positions=positions))
        for positions in ("response", "all")
    )
    asked = [(2, own), (5, None), (5, own), (11, everywhere), (19, own)]
    return [Request(tuple(stem[:length]), steering, 9) for length, steering in asked]


@pytest.mark.parametrize("name", FAST + RECURRENT)
def test_tokens_and_likelihoods_equal_those_of_one_row(tiny, tokenizer, requests, reference, name):
    model = tiny(name)
    engine = Engine(model, tokenizer, progress=False)
    assert (engine.obstacle is None) == (name in FAST)
    assert is_recurrent(model) == (name in RECURRENT)
    expected = [reference(model, request) for request in requests]
    assert [response.tokens for response in engine.generate(requests)] == expected
    asked = [Continuation(request.prompt, (7, 8, 9), request.steering) for request in requests]
    for text, result in zip(asked, engine.score(asked), strict=True):
        start = len(text.prompt)
        with steer(model, text.steering, prompt_length=start) if text.steering else nullcontext():
            logits = model(torch.tensor([text.prompt + text.tokens]), use_cache=False).logits
        logprobs = logits[0, start - 1 : -1].log_softmax(dim=-1)[range(3), text.tokens]
        assert result.logprob == pytest.approx(logprobs.sum().item(), abs=2e-3)


@pytest.mark.parametrize("name", ["gemma2", "mistral:sliding", "olmo3"])
def test_rows_that_share_a_prefix_grow_past_the_window(tiny, tokenizer, reference, name):
    """The prefix is read once for all rows at first, and by each row once it slides out."""
    model, stem = tiny(name, sliding_window=80), random.Random(0).choices(range(2, 258), k=72)
    requests = [Request((*stem, token), None, 14) for token in range(5, 9)]
    responses = Engine(model, tokenizer, progress=False).generate(requests)
    assert [response.tokens for response in responses] == [reference(model, r) for r in requests]


def test_attention_that_is_not_causal_takes_the_plain_path(tiny, tokenizer):
    model = tiny("gemma3_text", use_bidirectional_attention=True)
    assert Engine(model, tokenizer).obstacle == "its attention is not causal"


def test_every_recurrence_that_is_padded_is_tested():
    assert set(MASKING_RECURRENCES) <= {name.split(":")[0] for name in RECURRENT}


def test_no_other_model_is_taken_for_recurrent(any_model):
    assert is_recurrent(any_model) == (any_model.config.model_type == "mamba")

"""The engine on whichever device is there: `pytest -m accelerator`. Nothing is downloaded.

Without an accelerator these run on the CPU, where the model of real shapes has only two blocks.
"""

import random
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from skillbench import Engine, Request, Settings, intervention_of
from skillbench.engine import Continuation, Sampling
from skillbench.engine.backend import in_order
from skillbench.models.spec import DTYPES, choose_device

pytestmark = pytest.mark.accelerator

DEVICE = choose_device()
NAMES = ["llama", "qwen3_moe", "gpt2", "gemma2", "gemma3_text", "granitemoehybrid", "opt"]


@pytest.fixture(scope="module")
def random_weights():
    path = Path(__file__).parents[1] / "benchmarks" / "random_weights.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


@pytest.fixture(scope="module")
def requests(directions):
    stem = random.Random(0).choices(range(2, 258), k=80)
    settings = [Settings(alpha=9), Settings(alpha=9, positions="all"), Settings(operation="ablate")]
    arms = [None, *(intervention_of(directions["a"], each) for each in settings)]
    return [Request(tuple(stem[:length]), arm, 12) for length in (3, 70, 80) for arm in arms]


def results(model, tokenizer, requests):
    engine = Engine(model, tokenizer, progress=False)
    texts = [Continuation(request.prompt, (7, 8, 9), request.steering) for request in requests]
    return {
        "tokens": [torch.tensor(response.tokens) for response in engine.generate(requests)],
        "likelihoods": [likelihood.logprob for likelihood in engine.score(texts)],
        "drifts": in_order(engine.stream_divergences(texts)),
        "states": in_order(engine.stream_states([request.prompt for request in requests])),
    }


@pytest.mark.parametrize("name", NAMES)
def test_every_kind_of_result_equals_the_cpus(tiny, tokenizer, requests, name):
    rule = Sampling(0.8, top_k=20, top_p=0.95, repetition_penalty=1.2)
    asked = requests + [replace(r, sampling=rule) for r in requests[:2]]
    asked += [replace(requests[0], sampling=Sampling(1.0))]
    here, on_cpu = (results(tiny(name).to(place), tokenizer, asked) for place in (DEVICE, "cpu"))
    torch.testing.assert_close(here, on_cpu, atol=5e-3, rtol=1e-3)


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=DTYPES)
def test_tokens_at_real_shapes_are_those_of_a_plain_forward_pass(random_weights, dtype):
    on_cpu = DEVICE.type == "cpu"
    if on_cpu and dtype != torch.float32:
        pytest.skip("most CPUs only emulate half precision")
    rows, new_tokens, changes = (3, 6, {"num_hidden_layers": 2}) if on_cpu else (48, 64, {})
    model, tokenizer = random_weights.load("qwen3-0.6b", dtype, DEVICE, **changes)
    asked = random_weights.requests(model, rows, new_tokens)
    asked[::2] = [replace(r, steering=None, max_new_tokens=new_tokens // 2) for r in asked[::2]]
    responses = Engine(model, tokenizer, batch_size=rows * 2 // 3, progress=False).generate(asked)
    for request, response in zip(asked, responses, strict=True):
        assert len(response.tokens) == request.max_new_tokens
        assert random_weights.shortfall(model, request, response) < random_weights.ROUNDING[dtype]
    wrong = replace(responses[0], tokens=responses[1].tokens)
    assert random_weights.shortfall(model, asked[0], wrong) > random_weights.ROUNDING[dtype]

"""The vLLM back end against a real server, which docs/vllm.md says how to start."""

import os
from dataclasses import replace

import pytest
import torch

from skillbench import Engine, InputError, Request, Steering
from skillbench.engine import Continuation, Sampling, open_engine
from skillbench.engine.backend import in_order
from skillbench.interventions.low_rank import LowRank
from skillbench.interventions.low_rank_edit import LowRankEdit
from skillbench.interventions.vector_edit import VectorEdit
from skillbench.models.chat import chat_tokens
from skillbench.models.spec import ModelSpec

URL = os.environ.get("SKILLBENCH_TEST_VLLM")
SPEC = ModelSpec("HuggingFaceTB/SmolLM2-135M-Instruct", dtype="float32")

pytestmark = pytest.mark.skipif(
    not URL, reason=f"SKILLBENCH_TEST_VLLM names no vLLM server that holds {SPEC.name}"
)


@pytest.fixture(scope="module")
def local():
    return Engine(*SPEC.load(), progress=False)


@pytest.fixture(scope="module")
def remote():
    return open_engine(SPEC, vllm=URL)


@pytest.fixture(scope="module")
def prompt(local):
    return chat_tokens(local.tokenizer, "Name three rivers.")


@pytest.fixture(scope="module")
def vectors():
    """Of length 1, at blocks 10 to 19."""
    drawn = torch.randn(30, 576, generator=torch.Generator().manual_seed(0))
    drawn[:10] = drawn[20:] = 0
    return torch.nn.functional.normalize(drawn)


@pytest.fixture(scope="module")
def arms(vectors):
    low_rank = LowRank(vectors[:, None], vectors.roll(1, 1)[:, None], torch.full((30, 1), -60.0))
    return [
        None,
        Steering(15 * vectors),
        Steering(15 * vectors, "all"),
        VectorEdit("clamp", vectors, 90),
        VectorEdit("rotate", -vectors, 20, "all"),
        LowRankEdit(low_rank, vectors.norm(dim=1).round()),
    ]


def test_responses_are_the_engines(local, remote, prompt, arms):
    requests = [Request(prompt, arm, 12) for arm in arms]
    wanted = local.generate(requests)
    assert all(steered != wanted[0] for steered in wanted[1:])
    assert remote.generate(requests) == wanted


def test_responses_end_where_the_engine_ends_them(local, remote, prompt, vectors):
    looping = tuple(local.tokenizer.encode("one two three " * 6)[:-1])
    requests = [
        Request(chat_tokens(local.tokenizer, "Say hello."), None, 40),
        Request(prompt, Steering(5 * vectors), 40, until=(",", ":", ".")),
        Request(prompt, None, 20, until=" ", think_end="river"),
        Request(looping, Steering(vectors), 200, stop_loops=True),
    ]
    wanted = local.generate(requests)
    assert [response.ending for response in wanted] == ["stop", "stop", "stop", "looped"]
    assert wanted[0].tokens[-1] == local.tokenizer.eos_token_id
    assert remote.generate(requests) == wanted


def test_likelihoods_and_states_are_the_engines(local, remote, prompt, arms):
    greedy = local.generate([Request(prompt, None, 6)])[0].tokens
    asked = [Continuation(prompt, greedy, arm) for arm in arms[:4]]
    ours, theirs = local.score(asked), remote.score(asked)
    assert [each.greedy for each in theirs] == [each.greedy for each in ours]
    assert [each.logprob for each in theirs] == pytest.approx([e.logprob for e in ours], abs=2e-3)
    for state, wanted in zip(
        *(in_order(each.stream_states([prompt, prompt[:5]])) for each in (remote, local)),
        strict=True,
    ):
        assert ((state - wanted).norm(dim=1) / wanted.norm(dim=1)).max() < 1e-4


def test_no_steering_reaches_base_through_the_prefix_cache(local, remote, vectors):
    base = Request(chat_tokens(local.tokenizer, "A river runs to the sea. " * 16), None, 6)
    assert len(base.prompt) > 128  # a whole page of the cache, on a CPU too
    (steered,) = remote.generate([replace(base, steering=Steering(30 * vectors, "all"))])
    assert remote.generate([base]) == local.generate([base]) != [steered]


def test_sampling_follows_its_seed(remote, prompt, arms):
    first, second = (Request(prompt, arms[1], 6, sampling=Sampling(1.5, seed=n)) for n in (1, 2))
    drawn = remote.generate([first, second])
    assert remote.generate([first]) == drawn[:1] != drawn[1:]


def test_the_description_is_of_the_servers_model(local, remote, model_folder):
    for field in ("name", "dtype", "depth", "width"):
        assert getattr(remote.description, field) == getattr(local.description, field)
    assert open_engine(SPEC, vllm=URL).fingerprint == remote.fingerprint
    with pytest.raises(InputError, match=f"holds {SPEC.name}, not"):
        open_engine(ModelSpec(model_folder), vllm=URL)

"""The back end's divergences, against a direct computation from the model's logits."""

import weakref
from contextlib import nullcontext

import pytest
import torch

from skillbench import Engine, InputError, Settings, Steering, steer
from skillbench.engine import Cache, Continuation, drift
from skillbench.engine.backend import in_order
from skillbench.engine.context import ContextEngine
from skillbench.engine.limits import Limits

BOTH_PATHS = pytest.mark.parametrize("name", ["llama", "opt"])


def direct(model, text):
    tokens, start = torch.tensor([text.prompt + text.tokens]), len(text.prompt)
    unsteered = model(tokens).logits[0, start - 1 : -1]
    with steer(model, text.steering, prompt_length=start):
        steered = model(tokens).logits[0, start - 1 : -1]
    p, q = (torch.distributions.Categorical(logits=each.double()) for each in (unsteered, steered))
    return torch.distributions.kl_divergence(p, q).sum().item()


@pytest.fixture
def arms(directions):
    settings = (Settings(alpha=20), Settings(alpha=-9, positions="all"))
    return [Steering.of(directions[name], each) for name in "ab" for each in settings]


@BOTH_PATHS
@pytest.mark.parametrize("piece", [512, 3])
def test_drift_is_the_divergence_of_the_logits(tiny, tokenizer, arms, monkeypatch, name, piece):
    monkeypatch.setattr(drift, "_PIECE", piece)
    texts = [((5, 6, 7), tuple(range(20, 28))), ((5, 6), (7, *range(20, 28))), ((9,), (4,))]
    asked = [Continuation(*text, arm) for arm in arms for text in texts] * 2
    model = tiny(name)
    drifts = in_order(Engine(model, tokenizer, batch_size=3).stream_divergences(asked))
    assert drifts == pytest.approx([direct(model, text) for text in asked], rel=1e-3, abs=1e-5)
    assert min(drifts) > 0


def test_drift_vanishes_with_alpha(model, tokenizer, directions):
    arms = [None, *(Steering.of(directions["a"], Settings(alpha=a)) for a in (0, 1e-5))]
    asked = [Continuation((5, 6), (7, 8, 9), arm) for arm in arms]
    drifts = in_order(Engine(model, tokenizer).stream_divergences(asked))
    assert drifts[:2] == [0, 0]
    assert 0 <= drifts[2] < 1e-5


@BOTH_PATHS
def test_one_unsteered_pass_serves_all_arms_and_is_then_dropped(
    tiny, tokenizer, arms, monkeypatch, name
):
    monkeypatch.setattr(Limits, "for_model", lambda *_: Limits(4, step=20, cache=999, gather=99))
    kept, alive, read = [], [], drift._Comparison.read

    def watched(row, *outputs):
        read(row, *outputs)
        if row.steering is None:
            kept.append(weakref.ref(row._reference.logits))
        alive.append(sum(logits() is not None for logits in kept))

    monkeypatch.setattr(drift._Comparison, "read", watched)
    asked = [Continuation((5, token), (7, 8), arm) for arm in arms for token in range(10, 30)]
    assert len(in_order(Engine(tiny(name), tokenizer).stream_divergences(asked))) == 80
    assert (len(kept), max(alive)) == (20, 1)


def test_the_cache_keeps_divergences_apart_from_likelihoods(model, tokenizer, arms, tmp_path):
    engine, asked = Engine(model, tokenizer), [Continuation((5,), (7,), a) for a in (None, *arms)]
    first = Cache(engine, tmp_path / "cache")
    expected = in_order(first.stream_likelihoods(asked)), in_order(first.stream_divergences(asked))
    assert expected == (engine.score(asked), in_order(engine.stream_divergences(asked)))
    model.register_forward_hook(lambda *_: pytest.fail("computed again"))
    again = Cache(engine, tmp_path / "cache")
    assert in_order(again.stream_likelihoods(asked)) == expected[0]
    assert in_order(again.stream_divergences(asked)) == expected[1]


def test_a_context_manager_is_not_given_a_drift_of_zero(model, tokenizer):
    engine = ContextEngine(Engine(model, tokenizer), nullcontext())
    with pytest.raises(InputError, match="inside a context manager"):
        engine.stream_divergences([Continuation((5,), (6,))])

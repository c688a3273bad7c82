from dataclasses import replace

import pytest
import torch
import transformers
from scipy.stats import chisquare

from skillbench import Engine, Request
from skillbench.engine import Sampling
from skillbench.engine.limits import Limits
from skillbench.engine.sampling import Draw, Sampler, sample

LOGITS = torch.randn(24, generator=torch.Generator().manual_seed(0))
DRAWS = 6000


@pytest.mark.parametrize("varied", ["seed", "position"])
@pytest.mark.parametrize(
    ("rule", "warpers"),
    [
        (Sampling(1.0), []),
        (Sampling(0.6, top_k=99), []),
        (Sampling(0.7, top_k=9, top_p=0.8), [("TopK", 9), ("TopP", 0.8)]),
        (Sampling(1.5, min_p=0.3), [("MinP", 0.3)]),
    ],
)
def test_draws_follow_the_distribution_that_generate_samples(rule, warpers, varied):
    scores = LOGITS[None] / rule.temperature
    for name, value in warpers:
        scores = getattr(transformers, f"{name}LogitsWarper")(value)(None, scores)
    expected = DRAWS * scores[0].double().softmax(dim=0)
    seeds, positions = (range(DRAWS) if varied == n else [0] * DRAWS for n in ("seed", "position"))
    draws = [
        Draw(Sampler(replace(rule, seed=seed), (5,)), [5], position, place)
        for place, (seed, position) in enumerate(zip(seeds, positions, strict=True))
    ]
    chosen = torch.zeros(DRAWS, dtype=torch.long)
    sample(draws, LOGITS.expand(DRAWS, -1), chosen)
    counts, possible = chosen.bincount(minlength=len(LOGITS)), expected > 0
    assert not counts[~possible].any()
    assert chisquare(counts[possible], expected[possible]).pvalue > 0.001


@pytest.mark.parametrize("name", ["llama", "opt"])
def test_sampling_follows_its_seed_and_not_its_batch(tiny, tokenizer, monkeypatch, name):
    rules = [None, Sampling(1.0), Sampling(0.5, top_k=5, repetition_penalty=2.0)]
    requests = [
        Request((5, 6), None, 20, sampling=rule and replace(rule, seed=seed))
        for rule in rules
        for seed in range(3)
    ]
    engine = Engine(tiny(name), tokenizer, progress=False)
    together = engine.generate(requests)
    assert len(set(together)) == 7
    for idle in (0, 16):  # without guesses, and with them
        alone = Limits(rows=1, step=99, cache=999, gather=99, idle=idle)
        monkeypatch.setattr(Limits, "for_model", lambda *_, alone=alone: alone)
        assert engine.generate(requests[3:7]) == together[3:7]


def test_a_repetition_penalty_equals_that_of_generate(model, tokenizer, reference):
    rule = Sampling(repetition_penalty=3.0)
    requests = [Request((5, token), None, 4 * token, sampling=rule) for token in (6, 9)]
    written = [response.tokens for response in Engine(model, tokenizer).generate(requests)]
    assert written == [reference(model, r, repetition_penalty=3.0) for r in requests]
    assert written[1] != reference(model, requests[1])

"""How the fast path reads the keys that rows share."""

import random
from functools import partial

import pytest
import torch

from skillbench import Engine, Request
from skillbench.engine import Continuation, attention, parts
from skillbench.engine.limits import Limits


@pytest.fixture(scope="module")
def few_shot():
    """Two skills' examples after one system prompt; three items each, asked in three ways."""
    dice = random.Random(0)
    text = partial(dice.choices, range(2, 258))
    system, requests = text(k=30), []
    for examples in (text(k=150), text(k=90)):
        for question in (text(k=40), text(k=25), text(k=3)):
            prompts = [(*system, *examples, *question, *text(k=n)) for n in (1, 2, 3)]
            requests += [Request(prompt, None, dice.randint(2, 7)) for prompt in prompts]
    return requests


@pytest.fixture
def passes(monkeypatch):
    """Each plan's seats, as their slots and their starts, and its parts."""
    plans = []

    def watched(seats, *options, **more):
        groups = list(parts.grouped_parts(seats, *options, **more))
        rows = {seat.lane: (seat.slots.copy(), seat.start) for seat in seats}
        plans.append((rows, [part for group in groups for part in group]))
        return groups

    monkeypatch.setattr(attention, "grouped_parts", watched)
    return plans


@pytest.mark.parametrize("name", ["llama", "gemma2"])
def test_nested_prefixes_give_the_tokens_of_generate(
    tiny, tokenizer, reference, few_shot, monkeypatch, name
):
    model = tiny(name)
    expected = [reference(model, request) for request in few_shot]
    engine = Engine(model, tokenizer, progress=False)
    assert [response.tokens for response in engine.generate(few_shot)] == expected
    unshared = lambda *options, share: parts.grouped_parts(*options, share=False)  # noqa: E731
    monkeypatch.setattr(attention, "grouped_parts", unshared)  # as on an accelerator
    assert [response.tokens for response in engine.generate(few_shot)] == expected


@pytest.mark.parametrize("cache", [1, 700, 9999])
def test_each_query_gets_each_earlier_slot_once(
    model, tokenizer, few_shot, passes, monkeypatch, cache
):
    limits = Limits(rows=7, step=60, cache=cache, gather=200, idle=16)
    monkeypatch.setattr(Limits, "for_model", lambda *_: limits)
    Engine(model, tokenizer, progress=False).generate(few_shot)
    for rows, planned in passes:
        wanted = [
            slots[: at + 1] for slots, start in rows.values() for at in range(start, len(slots))
        ]
        given = [[] for _ in wanted]
        for keys, queries, lane, first_key, first_query in planned:
            for query in range(first_query, first_query + queries):
                end = min(first_key + keys, len(wanted[query]))
                given[query] += rows[lane][0][first_key:end]
        assert list(map(sorted, given)) == list(map(sorted, wanted))


def test_examples_are_fetched_once_for_all_their_rows(model, tokenizer, passes):
    examples = tuple(random.Random(0).choices(range(2, 258), k=500))
    requests = [Request((*examples, token, 5), None, 3) for token in range(10, 40)]
    Engine(model, tokenizer, progress=False).generate(requests)
    rows, planned = passes[-2]
    assert len(rows) > 20
    assert sum(part.keys for part in planned) == 500 + sum(len(s) - 500 for s, _ in rows.values())


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_shared_keys_in_half_precision(tiny, tokenizer, few_shot, dtype):
    asked = [Continuation(request.prompt, (7,)) for request in few_shot]
    models = (tiny(initializer_range=0.15).to(each) for each in (torch.float32, dtype))
    exact, rounded = ([r.logprob for r in Engine(m, tokenizer).score(asked)] for m in models)
    assert rounded == pytest.approx(exact, abs=0.1)

from dataclasses import replace

import pytest
import torch

from skillbench import Engine, InputError
from skillbench.engine import Request
from skillbench.interventions.direction_set import Addition, Metadata
from skillbench.tasks.inputs.files import cache_folder
from skillbench.tasks.suites import SUITES
from skillbench.training import lora
from skillbench.training.examples import Material, tokenised
from skillbench.training.lora import Exposure, adapted

SKILL = "list_length"
SUITE = replace(SUITES["math"], prompt=lambda doc, _style: doc["question"])
TRAINED = Metadata(method_settings={"limit": 3, "steps": 4, "batch_size": 2})


@pytest.fixture
def engine(model, tokenizer):
    return Engine(model, tokenizer, progress=False)


def likelihood(backend):
    examples = tokenised(backend, Material.of_suite(SUITE, [SKILL], 3).groups[SKILL])
    return sum(result.logprob for result in backend.score(examples))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("llama", torch.float32),
        ("granitemoehybrid", torch.float32),
        ("qwen3_moe", torch.float32),
        ("llama", torch.bfloat16),
    ],
)
def test_the_adapter_learns_and_the_model_stays_as_it_was(tiny, tokenizer, name, dtype):
    model = tiny(name).to(dtype)
    model.lm_head.weight.requires_grad_(False)
    engine = Engine(model, tokenizer, progress=False)
    before = {key: (w.clone(), w.requires_grad) for key, w in model.named_parameters()}
    base = likelihood(engine)
    with adapted(engine, SUITE, SKILL, TRAINED) as backend:
        assert likelihood(backend) > base + 3
        assert backend.description.path == "fast"
        assert backend.fingerprint != engine.fingerprint
        assert likelihood(engine) == base
    assert before.keys() == dict(model.named_parameters()).keys()
    for key, weight in model.named_parameters():
        assert torch.equal(weight, before[key][0])
        assert (weight.requires_grad, weight.grad) == (before[key][1], None)


def test_the_adapted_engine_writes_what_generate_does(engine, reference):
    requests = [Request((5, 6, 7, n), max_new_tokens=8) for n in (8, 9)]
    with adapted(engine, SUITE, SKILL, TRAINED) as backend:
        expected = [reference(backend.model, request) for request in requests]
        assert [response.tokens for response in backend.generate(requests)] == expected


def test_an_adapter_is_kept_for_its_model_and_examples(engine, tiny, tokenizer, monkeypatch):
    fits, fit = [], lora._fit
    monkeypatch.setattr(lora, "_fit", lambda *arguments: fits.append(fit(*arguments)))

    def fingerprint(engine, skill=SKILL):
        with adapted(engine, SUITE, skill, TRAINED) as backend:
            return backend.fingerprint

    first = fingerprint(engine)
    assert (fingerprint(engine), len(fits)) == (first, 1)
    (path,) = (cache_folder() / "lora").iterdir()
    path.write_bytes(path.read_bytes()[:99])
    assert (fingerprint(engine), len(fits)) == (first, 2)
    fingerprint(engine, "list_index")
    fingerprint(Engine(tiny(seed=1), tokenizer, progress=False))
    assert len(fits) == 4


def test_it_sees_what_the_skills_own_direction_saw():
    added = Addition(directions=["b"], method_settings={"limit": 500, "seed": 0})
    metadata = TRAINED.model_copy(update={"added": [added]})
    assert Exposure.of(metadata, "a") == Exposure(limit=3, steps=4, batch_size=2)
    assert Exposure.of(metadata, "b") == Exposure(limit=500, steps=None, batch_size=12)


def test_a_model_that_peft_cannot_adapt_is_refused(tiny, tokenizer):
    with pytest.raises(InputError, match="PEFT cannot adapt"):
        adapted(Engine(tiny("mamba"), tokenizer), SUITE, SKILL, TRAINED).__enter__()


def test_what_cannot_be_adapted_is_refused(engine, monkeypatch):
    def refused(message, suite=SUITE, metadata=TRAINED):
        with pytest.raises(InputError, match=message), adapted(engine, suite, SKILL, metadata):
            pass

    refused("no right responses", suite=SUITES["code"])
    refused("which examples", metadata=Metadata(method_settings={"limit": "many"}))
    with adapted(engine, SUITE, SKILL, TRAINED) as engine:
        refused("already has an adapter")
    monkeypatch.setattr(lora, "find_spec", lambda _: None)
    refused(r"extra \[lora\]")

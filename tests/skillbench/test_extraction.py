import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA

from skillbench import DirectionSet, Engine, InputError, extract
from skillbench.defaults import DEFAULT_MODEL, SHIPPED_DIRECTIONS
from skillbench.extraction.corpus import Corpus, digest
from skillbench.extraction.methods import first_components
from skillbench.tasks.math import SKILLS, items
from skillbench.tasks.math.prompts import extraction_text


@pytest.fixture
def engine(model, tokenizer):
    return Engine(model, tokenizer, progress=False)


def texts(skill, limit):
    return [extraction_text(item) for item in items(skill, "train", limit=limit)]


@torch.no_grad()
def one_at_a_time(engine, skill, limit, block):
    """Through `output_hidden_states`, where entry `block + 1` is the block's output."""
    inputs = (engine.tokenizer(text, return_tensors="pt") for text in texts(skill, limit))
    outputs = (engine.model(**i, output_hidden_states=True).hidden_states for i in inputs)
    return torch.stack([states[block + 1][0, -1] for states in outputs]).numpy()


def test_pca_agrees_with_scikit_learn(engine):
    ours = extract(engine, skills=["list_length"], limit=20)["list_length"].vectors[2].numpy()
    theirs = PCA(1).fit(one_at_a_time(engine, "list_length", 20, block=2)).components_[0]
    assert abs(ours @ theirs) == pytest.approx(1, abs=1e-4)


def test_pca_is_centred_and_its_sign_is_fixed():
    generator = torch.Generator().manual_seed(0)
    axes = torch.tensor([[-0.8, 0.6, 0], [0, 0.6, 0.8]])
    spread = torch.randn(50, 1, 1, generator=generator) * axes
    states = spread + 100 + 0.001 * torch.randn(50, 2, 3, generator=generator)
    for variant in (states, -states, states.flip(0)):
        # The first block keeps step with the last, although its own largest coordinate is negative.
        torch.testing.assert_close(first_components(variant), axes, atol=1e-2, rtol=0)


def test_mean_diff_contrasts_a_skill_with_all_the_others(engine):
    states = {skill: one_at_a_time(engine, skill, 2, block=1) for skill in SKILLS}
    expected = states.pop("detect_carry").mean(0) - np.concatenate([*states.values()]).mean(0)
    made = extract(engine, "mean_diff", skills=["detect_carry"], limit=2)
    np.testing.assert_allclose(made["detect_carry"].vectors[1], expected, atol=2e-3)


def test_random_depends_on_the_seed_and_the_name_alone(engine):
    both = extract(engine, "random", skills=["list_index", "list_length"])
    one, reseeded = (extract(engine, "random", skills=["list_length"], seed=s) for s in (0, 1))
    assert torch.equal(both["list_length"].vectors, one["list_length"].vectors)
    assert not torch.equal(both["list_length"].vectors, both["list_index"].vectors)
    assert not torch.equal(one["list_length"].vectors, reseeded["list_length"].vectors)


@pytest.mark.parametrize("name", ["llama", "mistral:sliding"])
@pytest.mark.parametrize("padding", [{}, {"padding_side": "left", "pad_token": "<|end|>"}])
def test_padding_and_batching_change_nothing(tiny, make_tokenizer, name, padding):
    alone, mixed = (
        extract(
            Engine(tiny(name), make_tokenizer(**padding), batch_size=size, progress=False),
            skills=["extract_digits"],
            limit=8,
        )["extract_digits"]
        for size in (1, 8)
    )
    torch.testing.assert_close(alone.vectors, mixed.vectors, atol=1e-4, rtol=0)


def test_the_header_says_how_it_was_made(engine):
    metadata = extract(engine, skills=["list_length"], limit=5).metadata
    norms = np.linalg.norm(one_at_a_time(engine, "list_length", 5, block=0), axis=1)
    assert metadata.residual_norms[0] == pytest.approx(np.median(norms), rel=1e-4)
    assert (metadata.method, metadata.data.split) == ("pca", "train")
    assert metadata.data != extract(engine, skills=["list_length"], limit=6).metadata.data


def test_an_interrupted_extraction_resumes(engine, tiny, tmp_path):
    groups = {skill: texts(skill, 4) for skill in ("list_index", "list_length")}
    expected = dict(Corpus(engine, groups).states(groups))
    next(Corpus(engine, groups, tmp_path).states(groups))
    asked, stream = [], engine.stream_states
    engine.stream_states = lambda batch: stream(asked.extend(batch) or batch)
    torch.testing.assert_close(dict(Corpus(engine, groups, tmp_path).states(groups)), expected)
    assert len(asked) == 4

    other = Engine(tiny(seed=1), engine.tokenizer, progress=False)
    fresh = dict(Corpus(other, groups, tmp_path).states(groups))
    assert not torch.allclose(fresh["list_index"], expected["list_index"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "pcaa"}, "did you mean 'pca'"),
        ({"skills": ["detect_cary"]}, "did you mean 'detect_carry'"),
        ({"limit": 1}, "at least two"),
    ],
)
def test_bad_arguments(engine, options, message):
    with pytest.raises(InputError, match=message):
        extract(engine, **options)


def test_the_shipped_set_was_made_from_todays_training_texts():
    shipped = DirectionSet.load(SHIPPED_DIRECTIONS)
    limit = shipped.metadata.method_settings["limit"]
    assert (shipped.metadata.model, shipped.metadata.method) == (DEFAULT_MODEL, "pca")
    assert set(shipped) == set(SKILLS)
    assert shipped.metadata.data.sha256 == digest({skill: texts(skill, limit) for skill in SKILLS})

import json
from pathlib import Path

import pytest
import safetensors.torch
import torch

from skillbench import DirectionSet, InputError, Settings, Steering
from skillbench.interventions.direction_set import Metadata
from skillbench.interventions.selection import Selector

SAMPLES = Path(__file__).parent / "samples"

A, B = torch.tensor([[3.0, 0], [0, 0]]), torch.tensor([[0, 4.0], [0, 2.0]])
PAIR = DirectionSet({"a": A, "b": B, "twin": 7 * A})
ROOT_HALF = 0.5**0.5


def test_a_saved_set_loads_whole(tmp_path):
    metadata = Metadata(model="m", residual_norms=[1, 2], tuned={"b": Settings(alpha=3, layers=-1)})
    saved = DirectionSet({"a": A, "same": A, "b": B, "mix": PAIR.combine("a - b")}, metadata)
    saved.save(tmp_path / "new" / "set.safetensors")
    loaded = DirectionSet.load(tmp_path / "new" / "set.safetensors")
    assert (loaded.metadata, loaded.sha256) == (saved.metadata, saved.sha256)
    assert all(torch.equal(loaded[name].vectors, saved[name].vectors) for name in saved)
    assert Steering.of(loaded["b"]).offsets.tolist() == [[0, 0], [0, 3]]
    assert Steering.of(loaded["mix"], Settings(layers=0)).offsets[0].tolist() == [2, -2]


def test_format_version_1_opens():
    loaded = DirectionSet.load(SAMPLES / "directions-v1.safetensors")
    assert (loaded.metadata.model, loaded.metadata.data.split) == ("example/model", "train")
    assert Steering.of(loaded["a"]).offsets.tolist() == [[5, 0], [0, 0]]
    assert Steering.of(loaded["b"]) == Steering(torch.tensor([[0, 0], [0, 6.0]]), "all")
    assert Steering.of(loaded["mix"]).offsets.tolist() == [[5, -5], [0, -10]]


def test_composition_is_the_mean_of_unit_directions_at_unit_length():
    expected = torch.tensor([[ROOT_HALF, ROOT_HALF], [0, 1]])
    torch.testing.assert_close(PAIR.compose(["a", "b"]).vectors, expected)


@pytest.mark.parametrize(
    ("expression", "at_block_0"),
    [
        ("a", [1, 0]),
        ("-a", [-1, 0]),
        ("a + b", [1, 1]),
        ("a − b", [1, -1]),
        ("a - b + 0.5*twin", [1.5, -1]),
        ("-2 * (a - b/4)", [-2, 0.5]),
        ("unit(a + b)", [ROOT_HALF, ROOT_HALF]),
        (" unit(3*a) * 2 + b", [2, 1]),
    ],
)
def test_an_expression_is_applied_at_the_length_that_results(expression, at_block_0):
    steering = Steering.of(PAIR.combine(expression), Settings(alpha=1, layers="all"))
    assert steering.offsets[0].tolist() == pytest.approx(at_block_0)


def test_at_raw_scale_an_expressions_terms_keep_their_lengths():
    selector = Selector(PAIR, "b - a", Settings(scale="raw", layers=0))
    assert selector.steering({}).offsets[0].tolist() == [-3, 4]
    saved = DirectionSet({"mix": PAIR.combine("b - a", scale="raw")})
    at_unit_scale = Steering.of(saved["mix"], Settings(alpha=1, scale="unit", layers=0))
    assert at_unit_scale.offsets[0].tolist() == pytest.approx([-0.6, 0.8])


def test_a_set_takes_a_new_recommendation_and_keeps_what_was_tuned():
    old = DirectionSet(
        PAIR, Metadata(recommended=Settings(alpha=1), tuned={"b": Settings(alpha=9)})
    )
    new = DirectionSet(old, Metadata(recommended=Settings(alpha=4)))
    assert [new[name].recommended.alpha for name in "ab"] == [4, 9]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("a - twin", "cancels to zero"),
        ("0.1*a + 0.2*a - 0.3*a", "cancels to zero"),
        ("b + unit(a - a)", "cancels to zero"),
        ("a + twn", "did you mean 'twin'"),
        ("1e400 * a", "not finite"),
        ("a+" * 500 + "a", "over 1,000 characters"),
        *((text, "cannot read") for text in ("", "a +", "a * b", "2", "a / 0", "a.b", "a\0")),
        ("(" * 400 + "a" + ")" * 400, "cannot read"),
        ("__import__('os')", "cannot read"),
    ],
)
def test_bad_expressions(expression, message):
    with pytest.raises(InputError, match=message):
        PAIR.combine(expression)


def file_with(tensors, **header):
    return safetensors.torch.save(tensors, {"skillbench": json.dumps(header)})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "damaged or not safetensors"),
        (PAIR.to_bytes()[:-5], "damaged or not safetensors"),
        (safetensors.torch.save({"a": A}), "no SkillBench header"),
        (safetensors.torch.save({"a": A}, {"skillbench": "{"}), "header is damaged"),
        (file_with({"a": A}, format_version=3, recommended=3), "version 3 is newer"),
        (file_with({"a": A}, recommended={"scale": "big"}), "recommended.scale='big'"),
        (file_with({"a": A}, residual_norms=[1]), "1 residual norms for 2 blocks"),
        (file_with({"a": A, "b": torch.ones(3, 2)}), "one shape"),
        (file_with({"a": torch.ones(3)}), "not .blocks, width."),
        (file_with({"a": A / 0}), "not finite"),
        (file_with({"a": A.to(torch.complex64)}), "not real numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, content, message):
    (path := tmp_path / "bad.safetensors").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.safetensors: .*{message}") as caught:
        DirectionSet.load(path)
    assert "\n" not in str(caught.value)


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (path := tmp_path / "huge.safetensors").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(InputError, match="1 GiB"):
        DirectionSet.load(path)


def test_a_set_is_a_mapping():
    assert "c" not in PAIR
    assert PAIR.get("c") is None
    with pytest.raises(KeyError, match=r"^unknown direction 'c'"):
        PAIR["c"]


def test_an_items_own_direction_has_its_sign():
    selector = Selector(PAIR, "own", Settings(alpha=1, layers=0))
    items = [{"skill": "a"}, {"skill": "a", "direction": "b"}, {"direction": "b", "sign": -1}]
    assert [selector.steering(i).offsets[0].tolist() for i in items] == [[1, 0], [0, 1], [0, -1]]


@pytest.mark.parametrize(
    ("select", "item", "message"),
    [
        ("own", {"skill": "c"}, "no direction for c"),
        ("own", {"text": "hello"}, "needs items that name a skill"),
        ("composed", {"skill": "x", "parts": ["a", "c"]}, "no direction for c"),
        ("composed", {"skill": "a", "parts": []}, "no parts"),
    ],
)
def test_an_item_with_no_direction_is_an_error(select, item, message):
    with pytest.raises(InputError, match=message):
        Selector(PAIR, select, Settings()).steering(item)

"""Each operation against a tool that has it, and all of them in the engine and in files."""

import json
import pickle
import shutil
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from skillbench import (
    Direction,
    DirectionSet,
    Engine,
    InputError,
    Request,
    Settings,
    Steering,
    intervention_of,
    steer,
)
from skillbench.engine import Continuation
from skillbench.interventions.direction_file import Metadata
from skillbench.interventions.low_rank import LowRank
from skillbench.interventions.operations import find_operation
from skillbench.interventions.selection import Selector

IDS = torch.tensor([[5, 17, 99, 42, 7, 200]])
BLOCKS = [1, 2]
SAMPLE = Path(__file__).parent / "samples" / "directions-v2.safetensors"
EXAMPLE = Path(__file__).parents[2] / "examples" / "capping"


@torch.no_grad()
def logits(model):
    return model(IDS).logits


def assert_same(theirs, model, direction, **settings):
    """The operation gives their logits, and plain addition does not."""
    settings |= {"layers": BLOCKS, "positions": "all"}
    with steer(model, direction, **settings):
        torch.testing.assert_close(logits(model), theirs, atol=1e-4, rtol=0)
    with steer(model, direction.vectors, **settings | {"operation": "add"}):
        assert (logits(model) - theirs).abs().max() > 0.1


@pytest.fixture
def reft():
    generator = torch.Generator().manual_seed(3)
    basis, weight = torch.randn(2, 4, 2, 32, generator=generator)
    basis = torch.linalg.qr(basis.mT).Q.mT * torch.tensor([0, 1, 1, 1])[:, None, None]
    bias = torch.randn(4, 2, generator=generator)
    return Direction.of_low_rank(LowRank(basis, weight / 4, bias), "reft")


def test_ablation_is_that_of_steering_vectors(model, directions):
    tool = pytest.importorskip(
        "steering_vectors", reason="needs `pip install --no-deps steering-vectors`"
    )
    vector = tool.SteeringVector({block: directions["a"].vectors[block] for block in BLOCKS})
    with vector.apply(model, operator=tool.ablation_operator()):
        theirs = logits(model)
    assert_same(theirs, model, directions["a"], operation="ablate")
    assert_same(theirs, model, directions["a"], operation="clamp", alpha=0)


@pytest.mark.parametrize("value", [6.0, -2.5])
def test_clamping_is_that_of_lm_eval(model, make_tokenizer, directions, tmp_path, value):
    from lm_eval.models.hf_steered import SteeredModel

    clamp = {"action": "clamp", "steering_coefficient": value}
    hooks = {f"layers.{n}": clamp | {"steering_vector": directions["a"].vectors[n]} for n in BLOCKS}
    torch.save(hooks, tmp_path / "v.pt")
    theirs = SteeredModel(model, str(tmp_path / "v.pt"), "cpu", tokenizer=make_tokenizer())
    assert_same(theirs.forward(IDS).logits, model, directions["a"], operation="clamp", alpha=value)


def test_rotation_is_that_of_repeng(tiny, model, directions, monkeypatch):
    monkeypatch.setattr(np, "float_", np.float64, raising=False)  # repeng 0.4 predates NumPy 2
    repeng = pytest.importorskip("repeng", reason="needs `pip install --no-deps repeng`")
    vectors = {block: directions["a"].vectors[block].numpy() for block in BLOCKS}
    theirs = repeng.ControlModel(tiny(), BLOCKS)
    theirs.set_control(repeng.ControlVector("llama", vectors), 5.0, normalize=True)
    assert_same(logits(theirs), model, directions["a"], operation="rotate", alpha=5, scale="raw")


def test_the_low_rank_edit_in_a_model(tiny, model, reft):
    by_hand = tiny()
    for block in BLOCKS:
        r, w, b = (matrix[block] for matrix in reft.low_rank.matrices)

        def edit(_block, _inputs, output, r=r, w=w, b=b):
            return torch.stack([h + 0.5 * r.T @ (w @ h + b - r @ h) for h in output[0]])[None]

        by_hand.model.layers[block].register_forward_hook(edit)
    assert_same(logits(by_hand), model, reft, alpha=0.5)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"operation": "ablate"}, [0, 4]),
        ({"operation": "ablate", "alpha": 0.5}, [1.5, 4]),
        ({"operation": "clamp"}, [2, 4]),
        ({"operation": "clamp", "scale": "raw", "alpha": -1}, [-7, 4]),
        ({"operation": "clamp", "scale": "residual", "alpha": 0.1}, [5, 4]),
        ({"operation": "rotate", "alpha": -3}, [0, 5]),
    ],
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_edit_of_one_state(settings, expected, dtype):
    direction = Direction(torch.tensor([[7.0, 0]]), residual_norms=[50])
    edited = intervention_of(direction, Settings(**settings)).edit(
        0, torch.tensor([3, 4], dtype=dtype)
    )
    assert (edited.dtype, edited.tolist()) == (dtype, pytest.approx(expected))


def test_zero_strength_is_the_base_model_except_under_clamp(directions, reft):
    blocks = {
        operation: intervention_of(directions["a"], Settings(operation=operation, alpha=0)).blocks
        for operation in ("add", "ablate", "rotate", "clamp")
    }
    assert blocks == {"add": [], "ablate": [], "rotate": [], "clamp": [2, 3]}
    assert intervention_of(reft, Settings(alpha=0)).blocks == []


@pytest.fixture
def capping(tmp_path, monkeypatch):
    """The example package, laid out as pip would install it. This is its module's file."""
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    ((group, entries),) = project["entry-points"].items()
    (info := tmp_path / "capping-0.1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: capping\nVersion: 0.1.0\n")
    (info / "entry_points.txt").write_text(f"[{group}]\ncap = {entries['cap']}\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield Path(shutil.copy(EXAMPLE / "capping.py", tmp_path))
    forget_capping()


def forget_capping():
    find_operation.cache_clear()
    sys.modules.pop("capping", None)


def test_another_packages_operation(capping):
    direction, settings = (
        Direction(torch.tensor([[7.0, 0]])),
        Settings.parse(operation="cap", alpha=0),
    )
    cap, hidden = intervention_of(direction, settings), torch.tensor([[[3.0, 4], [-3, 4]]])
    assert cap.edit(0, hidden).tolist() == [[[0, 4], [-3, 4]]]
    assert cap.flipped().edit(0, hidden).tolist() == [[[3, 4], [0, 4]]]

    digest = cap.digest
    capping.write_text("def cap(hidden, vector, alpha):\n    return hidden.zero_()[0]\n")
    forget_capping()
    changed = intervention_of(direction, settings)
    assert changed.digest != digest
    with pytest.raises(InputError, match="'cap' must return a tensor"):
        changed.edit(0, hidden)
    assert hidden.any()


@pytest.mark.parametrize("name", ["llama", "gemma2"])
def test_the_engine_mixes_operations_in_one_batch(
    tiny, tokenizer, directions, reft, reference, capping, name
):
    model, a = tiny(name), directions["a"]
    own = [
        intervention_of(a, Settings(alpha=20, layers=3)),
        intervention_of(a, Settings(operation="ablate", alpha=9, layers="all", positions="all")),
        intervention_of(a, Settings(operation="clamp", alpha=20, layers=1)),
        intervention_of(a, Settings(operation="rotate", alpha=20)),
        intervention_of(a, Settings(operation="cap", alpha=-20)),
        intervention_of(reft),
    ]
    arms = [None, *own, own[-1].rotated("k")]
    requests = [Request(IDS[0, start:].tolist(), arm, 4) for arm in arms for start in (0, 2)]
    sent = pickle.loads(pickle.dumps(requests))  # as Ray sends them
    engine = Engine(model, tokenizer, progress=False)
    tokens = [response.tokens for response in engine.generate(sent)]
    assert sent == requests
    assert tokens == [reference(model, request) for request in requests]

    prompt, rest = tuple(IDS[0, :3].tolist()), tuple(IDS[0, 3:].tolist())
    scores = [
        each.logprob for each in engine.score([Continuation(prompt, rest, arm) for arm in own])
    ]
    assert len(set(scores)) == len(own)
    for arm, score in zip(own, scores, strict=True):
        with steer(model, arm, prompt_length=3):
            logprobs = logits(model)[0, 2:-1].log_softmax(dim=-1)
        assert score == pytest.approx(logprobs[range(3), rest].sum().item(), abs=1e-3)


@pytest.mark.parametrize(
    ("asked", "recommended", "resolved"),
    [
        ({}, {"operation": "clamp", "alpha": 9}, ("clamp", 9)),
        ({"operation": "clamp"}, {"operation": "clamp", "alpha": 9}, ("clamp", 9)),
        ({"operation": "add"}, {"operation": "clamp", "alpha": 9}, ("add", 2)),
        ({"operation": "add"}, {"alpha": 9}, ("add", 9)),
        ({"operation": "rotate"}, {"alpha": 9, "scale": "residual"}, ("rotate", 0.02)),
        ({"operation": "ablate"}, {"alpha": 9, "scale": "residual"}, ("ablate", 1)),
    ],
)
def test_a_recommended_strength_holds_only_for_its_operation(asked, recommended, resolved):
    metadata = Metadata(recommended=Settings(**recommended), residual_norms=[5])
    directions = DirectionSet({"a": torch.ones(1, 2)}, metadata)
    selector = Selector(directions, "a", Settings(**asked))
    used = selector.settings_used()
    assert (used.get("operation", "add"), used["alpha"]) == resolved
    assert used.get("operation") != "add"
    again = Settings(**{"operation": "add"} | used)
    assert Selector(directions, "a", again).steering({}) == selector.steering({})


def test_an_operation_that_does_not_fit_is_refused(directions, reft):
    a, both = directions["a"], DirectionSet({"a": directions["a"], "reft": reft})
    refusals = {
        "did you mean 'ablate'": lambda: Settings.parse(operation="ablat"),
        "unknown operation 'cap'": lambda: intervention_of(a, Settings(operation="cap")),
        "needs matrices": lambda: intervention_of(a, Settings(operation="low_rank")),
        "operation=add cannot apply": lambda: intervention_of(reft, Settings(operation="add")),
        "no effect": lambda: intervention_of(a, Settings(operation="ablate", scale="raw")),
        "zero at layers=0": lambda: intervention_of(reft, Settings(layers=0)),
        "only a vector that is added": lambda: Steering.of(a, Settings(operation="clamp")),
        "cannot be summed": lambda: both.combine("a + reft"),
        "select it alone": lambda: both.compose(["a", "reft"]),
    }
    for message, call in refusals.items():
        with pytest.raises(InputError, match=message):
            call()


def test_low_rank_edits_compose_to_the_mean_of_their_moves(reft):
    other = Direction.of_low_rank(LowRank(*(m.roll(1, dims=-1) for m in reft.low_rank.matrices)))
    mean, hidden = DirectionSet({"x": reft, "y": other}).compose(["x", "y"]), torch.ones(32)
    x, y, both = (intervention_of(each).edit(2, hidden) for each in (reft, other, mean))
    torch.testing.assert_close(both, (x + y) / 2)


def header_of(path):
    with safetensors.safe_open(path, "np") as file:
        return json.loads(file.metadata()["skillbench"])


def test_format_version_2_opens():
    loaded, hidden = DirectionSet.load(SAMPLE), torch.tensor([3.0, 4])
    edited = {name: intervention_of(loaded[name]).edit(1, hidden).tolist() for name in loaded}
    # For `reft`, R = [0 1], W = [2 0] and b = 1: the second coordinate becomes 2·3 + 1.
    assert edited == {"clamped": [9, 4], "added": [5, 4], "reft": [3, 7]}
    assert loaded.to_bytes() == SAMPLE.read_bytes()


@pytest.mark.parametrize(
    ("header", "version"),
    [
        ({}, 1),
        ({"recommended": Settings(operation="add"), "tuned": {"a": Settings(operation="add")}}, 1),
        ({"recommended": Settings(operation="ablate")}, 2),
        ({"tuned": {"a": Settings(operation="rotate")}}, 2),
    ],
)
def test_only_a_file_that_an_old_reader_would_misread_is_version_2(tmp_path, header, version):
    saved = DirectionSet({"a": torch.ones(2, 2)}, Metadata(**header))
    saved.save(path := tmp_path / "set.safetensors")
    assert header_of(path)["format_version"] == version
    assert (b"operation" in path.read_bytes()) == (version == 2)
    assert intervention_of(DirectionSet.load(path)["a"]) == intervention_of(saved["a"])


def test_a_low_rank_edit_is_saved_at_its_own_blocks(tmp_path, reft):
    DirectionSet({"reft": reft}).save(path := tmp_path / "set.safetensors")
    assert safetensors.torch.load_file(path)["reft.W"].shape == (3, 2, 32)
    assert intervention_of(DirectionSet.load(path)["reft"]) == intervention_of(reft)


@pytest.mark.parametrize(
    ("tensors", "place", "message"),
    [
        ({"reft.W": None}, {}, "'reft.W' is missing"),
        ({}, {"blocks": [5]}, "does not fit its header"),
        ({}, {"blocks": [0, 1]}, "does not fit its header"),
        ({}, {"depth": 10**9}, "header is damaged"),
        ({"reft.W": torch.ones(1, 1, 3)}, {}, "needs R and W as"),
        ({"reft.b": torch.tensor([[torch.nan]])}, {}, "not finite"),
    ],
)
def test_a_damaged_low_rank_edit_is_named(tmp_path, tensors, place, message):
    header, stored = header_of(SAMPLE), safetensors.torch.load_file(SAMPLE) | tensors
    header["low_rank"]["reft"] |= place
    kept = {name: tensor for name, tensor in stored.items() if tensor is not None}
    safetensors.torch.save_file(kept, tmp_path / "bad", {"skillbench": json.dumps(header)})
    with pytest.raises(InputError, match=message):
        DirectionSet.load(tmp_path / "bad")

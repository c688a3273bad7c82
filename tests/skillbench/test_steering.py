import pytest
import torch
from peft import LoraConfig, get_peft_model

from skillbench import Direction, InputError, Request, Settings, Steering, steer
from skillbench.models.blocks import find_decoder, format_layers, parse_layers

# Several tests only enter the context, to see what it checks.
pytestmark = pytest.mark.filterwarnings("ignore:Nothing was steered")

IDS = torch.tensor([[5, 9, 33, 7, 120, 64]])


def moves(model, run):
    """Per block and pass, what steering added to the output that the block itself computed."""
    moved = {}
    for index, block in enumerate(find_decoder(model)[1]):

        def forward(*args, index=index, original=block.forward, **kwargs):
            output = original(*args, **kwargs)
            moved.setdefault(index, []).append(first(output).clone())
            return output

        def after(_module, _args, output, index=index):
            moved[index][-1] = first(output) - moved[index][-1]

        block.forward = forward
        block.register_forward_hook(after)
    with torch.no_grad():
        run()
    return moved


def first(output):
    return output if isinstance(output, torch.Tensor) else output[0]


def steered_columns(passes):
    return [[row.any(dim=-1).nonzero().flatten().tolist() for row in move] for move in passes]


def hooks(model):
    return sum(len(m._forward_hooks) + len(m._forward_pre_hooks) for m in model.modules())


def assert_moves_exactly(model, direction):
    with steer(model, direction, alpha=3.0):
        moved = moves(model, lambda: model(input_ids=IDS))
    for block, (move,) in moved.items():
        expected = torch.zeros_like(move)
        if block >= 2:
            expected[0, -1] = 3 * direction.vectors[block] / direction.vectors[block].norm()
        torch.testing.assert_close(move, expected, atol=1e-4, rtol=0)
        assert not move[expected == 0].any()
    assert len(moved) == 4


def test_output_moves_by_alpha_at_the_steered_position_and_nowhere_else(any_model, directions):
    assert_moves_exactly(any_model, directions["a"])


def test_a_peft_wrapper_is_steered(model, directions):
    wrapped = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False))
    assert_moves_exactly(wrapped, directions["a"])


def test_zero_strength_is_the_base_model_bit_for_bit(model, directions):
    base = model(IDS).logits
    with steer(model, directions["a"], alpha=0, layers="all", positions="all"):
        assert torch.equal(model(IDS).logits, base)


def test_nothing_outlives_the_context_even_after_an_exception(model, directions):
    base, before = model(IDS).logits, hooks(model)
    with steer(model, directions["b"]):
        alone = model(IDS).logits
    with pytest.raises(IndexError), steer(model, directions["a"]):
        model(IDS + 10**6)
    assert hooks(model) == before
    assert torch.equal(model(IDS).logits, base)
    with steer(model, directions["b"]):
        assert torch.equal(model(IDS).logits, alone)


def test_one_forward_pass_does_not_affect_the_next(model, directions):
    with steer(model, directions["a"]):
        alone = model(IDS).logits
        model(IDS[:, :-1])
        assert torch.equal(model(IDS).logits, alone)


def test_a_pass_that_steering_could_not_reach_is_an_error(model, directions):
    with (
        steer(model, directions["a"], prompt_length=50),
        pytest.raises(InputError, match="outside"),
    ):
        model(IDS)
    with steer(model, directions["a"]), pytest.raises(InputError, match="prompt_length"):
        model(IDS, labels=IDS)
    base = model(IDS, labels=IDS).loss
    with steer(model, directions["a"], prompt_length=2):
        assert model(IDS, labels=IDS).loss != base


def test_steering_that_rounding_would_swallow_gets_a_warning(model, directions):
    weak = {"direction": directions["a"], "scale": "residual", "alpha": 0.001}
    with pytest.warns(UserWarning, match="rounds part of it away"), steer(model.bfloat16(), **weak):
        pass


def test_no_module_is_replaced(tiny, directions):
    model = tiny("qwen2")
    modules = list(model.modules())
    model.model.layers[3].marker = "mine"
    with steer(model, directions["a"]):
        assert list(model.modules()) == modules
        assert model.model.layers[3].marker == "mine"


def test_strength_changes_the_logits(model, directions):
    def logits(alpha):
        with steer(model, directions["a"], alpha=alpha):
            return model(IDS).logits

    assert not torch.allclose(logits(1), logits(2))


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, [[[5]], [[0]], [[0]]]), ({"use_cache": False}, [[[5]], [[5, 6]], [[5, 6, 7]]])],
)
def test_generate_steers_the_last_prompt_token_and_all_after(model, directions, options, expected):
    with steer(model, directions["a"]):
        moved = moves(model, lambda: model.generate(IDS, max_new_tokens=3, **options))
    assert steered_columns(moved[3]) == expected


@pytest.mark.parametrize(
    ("mask", "options", "expected"),
    [
        ([0, 0, 1, 1, 1, 1], {}, [5]),
        ([1, 1, 1, 1, 0, 0], {}, [3, 4, 5]),  # what follows the last real token is padding
        ([1] * 6, {"positions": "all"}, [0, 1, 2, 3, 4, 5]),
        ([1] * 6, {"prompt_length": 3}, [2, 3, 4, 5]),
    ],
)
def test_positions(model, directions, mask, options, expected):
    with steer(model, directions["a"], **options):
        moved = moves(model, lambda: model(IDS, attention_mask=torch.tensor([mask])))
    assert steered_columns(moved[3]) == [[expected]]


def test_prompt_length_keeps_assisted_decoding_exact(model, directions, reference):
    prompt = tuple(IDS[0].tolist()) * 3
    request = Request(prompt, Steering.of(directions["a"], Settings(alpha=20)), 20)
    with steer(model, request.steering, prompt_length=len(prompt)):
        output = model.generate(
            torch.tensor([prompt]), max_new_tokens=20, prompt_lookup_num_tokens=3
        )
    assert tuple(output[0, len(prompt) :].tolist()) == reference(model, request)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision(model, directions, dtype):
    base = model.to(dtype)(IDS).logits
    with steer(model, directions["a"], alpha=8):
        logits = model(IDS).logits
    assert logits.dtype == dtype
    assert torch.equal(logits[:, :-1], base[:, :-1])
    assert not torch.equal(logits[:, -1], base[:, -1])


def test_a_direction_follows_its_block_to_another_device(model, directions):
    block, hidden = model.model.layers[3], torch.empty(1, 1, 32, device="meta")
    block.forward = lambda states: states
    with steer(model, directions["a"]):
        assert block(hidden).is_meta  # adding a CPU vector to it would raise


def test_values_that_are_not_finite_are_an_error(model, directions):
    with pytest.raises(InputError, match="not finite"):
        Direction(torch.full((4, 32), torch.nan))
    with pytest.raises(InputError, match="finite"), steer(model, directions["a"], float("inf")):
        pass
    with pytest.raises(InputError, match="float16"), steer(model.half(), directions["a"], 1e7):
        pass


@pytest.mark.parametrize(
    ("layers", "depth", "blocks"),
    [
        ("50%", 28, range(14, 28)),
        ("50%", 5, [2, 3, 4]),
        ("1%", 4, [3]),
        ("all", 3, [0, 1, 2]),
        ("14-27", 28, range(14, 28)),
        (0, 4, [0]),
        (-1, 4, [3]),
        ("-1", 4, [3]),
        ("-3--2", 4, [1, 2]),
        ("2--1", 4, [2, 3]),
        ("0+2-3", 4, [0, 2, 3]),
    ],
)
def test_layers(layers, depth, blocks):
    assert parse_layers(layers, depth) == list(blocks)
    assert parse_layers(format_layers(blocks), depth) == list(blocks)


@pytest.mark.parametrize("layers", [4, -5, "3-1", "0%", "101%", "half", "", "1-", "0.5"])
def test_bad_layers(layers):
    with pytest.raises(InputError, match="layers="):
        parse_layers(layers, 4)


def test_minus_one_steers_the_last_block(model, directions):
    with steer(model, directions["a"], layers=-1):
        moved = moves(model, lambda: model(IDS))
    assert [block for block, (move,) in moved.items() if move.any()] == [3]


@pytest.mark.parametrize(
    ("asked", "recommended", "length"),
    [
        ({}, {}, 2),
        ({"scale": "residual"}, {}, 0.02 * 40),
        ({"scale": "raw"}, {}, 5),
        ({}, {"alpha": 3}, 3),
        ({"scale": "unit"}, {"alpha": 3}, 3),
        ({}, {"scale": "residual", "alpha": 0.1}, 4),
        ({"scale": "unit"}, {"scale": "residual", "alpha": 0.1}, 2),
        ({"alpha": 0.5}, {"scale": "raw", "alpha": 7}, 2.5),
    ],
)
def test_strength_comes_from_the_user_then_the_file_then_the_scale(asked, recommended, length):
    vectors = torch.tensor([[3.0, 4.0]] * 2)
    direction = Direction(vectors, recommended=Settings(**recommended), residual_norms=[10, 40])
    offsets = Steering.of(direction, Settings(**asked)).offsets
    assert offsets.norm(dim=1).tolist() == pytest.approx([0, length])


@pytest.mark.parametrize(
    ("vectors", "options", "message"),
    [
        (torch.ones(4, 16), {}, "width 16"),
        (torch.ones(6, 32), {}, "6 blocks"),
        (torch.ones(32), {}, "blocks, width"),
        (torch.eye(4, 32) * torch.tensor([[1], [0], [0], [0]]), {}, "zero at layers=50%"),
        (torch.ones(4, 32), {"scale": "residual"}, "no residual norms"),
        (torch.ones(4, 32), {"positions": "prompt"}, "positions='prompt'"),
    ],
)
def test_steering_is_never_silently_absent(model, vectors, options, message):
    with pytest.raises(InputError, match=message), steer(model, vectors, **options):
        pass


def test_a_model_whose_blocks_cannot_be_found(model, directions):
    model.model.layers = torch.nn.Sequential(*model.model.layers)
    with pytest.raises(InputError, match="cannot find"), steer(model, directions["a"]):
        pass

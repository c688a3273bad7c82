"""Models and ways of running them under which steering could be absent or misplaced."""

import copy

import pytest
import torch
from transformers import AutoModelForCausalLM, Gemma3nTextConfig

from skillbench import Engine, InputError, Request, Settings, Steering, steer

IDS = torch.tensor([[5, 9, 33, 7, 120, 64, 11], [8, 2, 71, 40, 15, 99, 3]])


@pytest.fixture
def strong(directions):
    return Steering.of(directions["a"], Settings(alpha=20))


@pytest.mark.parametrize("steer_the_wrapper", [True, False])
@torch.no_grad()
def test_a_model_that_was_compiled_earlier_is_steered(model, strong, steer_the_wrapper):
    with steer(model, strong):
        expected = model(IDS).logits
    compiled = torch.compile(model, backend="eager")
    base = compiled(IDS).logits
    with steer(compiled if steer_the_wrapper else model, strong):
        assert torch.equal(compiled(IDS).logits, expected)
    assert torch.equal(compiled(IDS).logits, base)
    assert not torch.allclose(base, expected)


@pytest.fixture
def gemma3n():
    torch.manual_seed(0)
    config = Gemma3nTextConfig(
        vocab_size=264, vocab_size_per_layer_input=264, hidden_size=32, intermediate_size=48,
        hidden_size_per_layer_input=8, num_hidden_layers=4, num_attention_heads=4, head_dim=8,
        num_key_value_heads=2, num_kv_shared_layers=0, laurel_rank=4, initializer_range=0.3,
        activation_sparsity_pattern=[0.0] * 4, eos_token_id=0, tie_word_embeddings=False,
        layer_types=["sliding_attention", "full_attention"] * 2,
    )  # fmt: skip
    return AutoModelForCausalLM.from_config(config).eval()


@torch.no_grad()
def test_every_stream_of_gemma_3n_is_steered_at_the_response(gemma3n, directions):
    outputs = []
    gemma3n.model.layers[3].register_forward_hook(lambda _, __, output: outputs.append(output))
    gemma3n(IDS)
    with steer(gemma3n, directions["a"], scale="raw", layers=3):
        gemma3n(IDS)
    expected = torch.zeros(4, 2, 7, 32)
    expected[:, :, -1] = directions["a"].vectors[3]
    torch.testing.assert_close(outputs[1] - outputs[0], expected, atol=1e-4, rtol=0)


def test_the_engine_steers_and_records_gemma_3n(gemma3n, tokenizer, strong, reference):
    engine, prompt = Engine(gemma3n, tokenizer, progress=False), IDS[0].tolist()
    requests = [
        Request(prompt, None, 4),
        Request(prompt, strong, 4),
        Request(prompt[2:], strong, 4),
    ]
    tokens = [response.tokens for response in engine.generate(requests)]
    assert tokens == [reference(gemma3n, request) for request in requests]
    assert tokens[0] != tokens[1]
    ((_, states),) = engine.stream_states([tuple(prompt)])
    assert states.shape == (4, 32)


def test_a_block_output_of_an_unknown_shape_is_refused(model, strong):
    model.model.layers[2].forward = lambda hidden, **_: hidden[:, :, None]
    with pytest.raises(InputError, match=r"shape \[2, 7, 1, 32\]"), steer(model, strong):
        model(IDS)


@pytest.mark.parametrize("chunk", [1, 3, 4])
@pytest.mark.parametrize("prompt_length", [None, 7])
def test_a_prompt_in_chunks_is_steered_as_a_whole_one(model, strong, chunk, prompt_length):
    mask = torch.tensor([[1] * 7, [0, 0, 1, 1, 1, 1, 1]])
    options = {"max_new_tokens": 3, "output_logits": True, "return_dict_in_generate": True}
    with steer(model, strong, prompt_length=prompt_length):
        whole, chunked = (
            model.generate(IDS, attention_mask=mask, prefill_chunk_size=size, **options).logits
            for size in (None, chunk)
        )
    torch.testing.assert_close(chunked, whole, atol=1e-4, rtol=0)
    assert "_prefill" not in vars(model)


def test_an_edit_that_never_ran_is_an_error(model, tokenizer, strong):
    block = model.model.layers[3]
    # As a fused or patched decoder does, it runs the block without its hooks.
    block.__class__ = type("Unhooked", (type(block),), {"__call__": type(block).forward})
    for run in (model, model.forward):
        with pytest.raises(InputError, match="blocks 3, so their edit never"), steer(model, strong):
            run(IDS)
    engine = Engine(model, tokenizer, progress=False)
    with pytest.raises(InputError, match="edit never ran"):
        engine.generate([Request((5, 6), strong, 2)])
    with steer(model, torch.zeros(4, 32), alpha=0):
        model(IDS)


def test_running_a_copy_of_the_model_gets_a_warning(model, strong):
    twin = copy.deepcopy(model)
    with pytest.warns(UserWarning, match="Nothing was steered"), steer(model, strong):
        twin(IDS)


@pytest.mark.parametrize("layers", [[1, 2], (2, 1), range(1, 3), [-3, -2], {1, 2}])
def test_layers_may_be_a_list_or_a_range(directions, layers):
    assert Steering.of(directions["a"], Settings.parse(layers=layers)).blocks == [1, 2]


@pytest.mark.parametrize("layers", [[], [1.5], [4], range(10**12)])
def test_a_bad_list_of_layers_is_refused(model, directions, layers):
    with pytest.raises(InputError, match="layers="), steer(model, directions["a"], layers=layers):
        model(IDS)

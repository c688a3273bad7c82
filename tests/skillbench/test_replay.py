"""A training pass against the model's own code, run on one unpadded example at a time."""

import pytest
import torch

from skillbench.engine import Continuation
from skillbench.models.blocks import editing, find_decoder
from skillbench.training import descent
from skillbench.training.descent import Lesson, frozen
from skillbench.training.replay import Replay, unedited

EXAMPLES = [
    Continuation((5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), (20, 21)),
    Continuation((5, 6, 7, 30), (22, 23, 24, 25)),
    Continuation((5, 6, 7, 30), (22, 27)),
    Continuation((5, 6, 7, 30, 22), (26,)),  # its prompt has tokens that are steered above
    Continuation((5, 6, 7), (30, 22)),
]
OFFSETS = torch.randn(4, 32, generator=torch.Generator().manual_seed(0))


def adding(offsets):
    return lambda block, hidden: hidden + offsets[block]


def alone(model, example, offsets, positions):
    last = len(example.prompt) - 1
    text = torch.tensor([example.prompt + example.tokens[:-1]])
    steered = torch.arange(text.shape[1])[:, None] >= (0 if positions == "all" else last)
    with editing(find_decoder(model)[1], [1, 2], lambda b, hidden: hidden + steered * offsets[b]):
        logprobs = model(text, use_cache=False).logits[0, last:].log_softmax(-1)
    return logprobs[range(len(example.tokens)), example.tokens].sum()


def check(model, positions="response", examples=EXAMPLES):
    replay = Replay(model.requires_grad_(False), examples, [1, 2], positions)
    replay.logprobs(unedited)  # later passes skip the blocks below the steering
    offsets = OFFSETS.clone().requires_grad_()
    together = replay.logprobs(adding(offsets))
    expected = torch.stack([alone(model, each, offsets, positions) for each in examples])
    torch.testing.assert_close(together, expected, atol=2e-3, rtol=0)
    ours, theirs = (torch.autograd.grad(each.sum(), offsets)[0] for each in (together, expected))
    assert (ours - theirs).norm() < 1e-3 * theirs.norm()


def test_scores_and_gradients_are_exact_on_every_architecture(any_model):
    check(any_model)


@pytest.mark.parametrize(
    "name",
    [
        "granitemoehybrid",
        "granitemoehybrid:experts",
        "granitemoehybrid:mamba",
        "lfm2",
        "qwen3_5_text",
        "recurrent_gemma",
        "rwkv",
    ],
)
def test_granite_4_and_recurrent_models_are_exact(tiny, name):
    check(tiny(name))


@pytest.mark.parametrize("name", ["llama", "bloom"])
def test_the_prompt_can_be_steered_too(tiny, name):
    check(tiny(name), "all")


@pytest.mark.parametrize("window", [11, 12])
@pytest.mark.parametrize("name", ["mistral", "gemma2", "gemma3_text", "olmo3"])
def test_a_window_about_as_long_as_the_longest_example(tiny, name, window):
    check(tiny(name, sliding_window=window))


def test_eager_attention_and_prompts_of_one_token(model):
    model.set_attn_implementation("eager")
    check(model)
    check(model, examples=[Continuation((5,), (20, 21)), Continuation((6,), (22,))])


def test_shared_tokens_and_the_blocks_below_the_steering_are_computed_once(model):
    below, above, logits = [], [], []
    layers = model.model.layers
    for module, sizes in ((layers[2].mlp, below), (layers[3].mlp, above), (model.lm_head, logits)):
        module.register_forward_pre_hook(lambda _, x, sizes=sizes: sizes.append(x[0].shape[1]))
    examples = [Continuation((5, 6, 7, 8, n, 9), (20, n)) for n in range(30, 34)]
    lesson = Lesson(model, examples, steps=4, batch_size=2, blocks=[2], positions="response")
    for step in range(4):
        list(lesson.losses(step, unedited))
    assert below == [4 + 2, 4, 2, 4]  # each batch's prompts, and then its responses
    assert above == [*below, 4, 4]
    assert logits == [1, 4, 1, 4, 4, 4]


@pytest.mark.parametrize(("tokens", "room", "passes"), [(1024, None, 1), (20, None, 2), (1, 0, 3)])
def test_a_batchs_loss_is_the_same_however_it_is_cut(model, monkeypatch, tokens, room, passes):
    monkeypatch.setattr(descent, "_TOKENS_IN_A_PASS", tokens)
    lesson = Lesson(
        model, EXAMPLES, steps=3, batch_size=3, blocks=[1, 2], positions="response", room=room
    )
    for step, batch in enumerate([EXAMPLES[:3], EXAMPLES[3:], EXAMPLES[:3]]):
        terms = list(lesson.losses(step, adding(OFFSETS)))
        expected = -sum(alone(model, each, OFFSETS, "response") for each in batch) / len(batch)
        assert sum(terms).item() == pytest.approx(expected.item(), abs=1e-3)
    assert len(terms) == passes


def test_a_replay_holds_one_copy_of_a_prompt_and_no_keys_of_the_blocks_below(model):
    replay = Replay(model, [Continuation(tuple(range(5, 16)), (n, 21)) for n in (20, 22)], [2])
    replay.logprobs(unedited)
    last_blocks_keys_and_values, below, mask, tokens_and_positions = 2 * 10 * 16, 3 * 32, 3 * 13, 6
    floats = last_blocks_keys_and_values + below + mask
    assert replay.nbytes == 4 * floats + 8 * tokens_and_positions


def test_a_weight_that_was_frozen_stays_frozen(model):
    model.lm_head.weight.requires_grad_(False)
    with frozen(model):
        assert not any(weight.requires_grad for weight in model.parameters())
    assert not model.lm_head.weight.requires_grad

import json

import pytest
import torch
from typer.main import get_command

from skillbench import Direction, DirectionSet, Engine, Settings, Steering
from skillbench.cli import app, main
from skillbench.engine import Continuation
from skillbench.training import likelihood, reps
from skillbench.training.replay import Replay, frozen

EXAMPLES = [
    Continuation((5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), (20, 21)),
    Continuation((5, 6, 7, 30), (22, 23, 24, 25)),
    Continuation((5, 6, 7, 31, 32), (26,)),
]
TRAIN = "train --skills detect_carry,list_length --limit 4 --steps 3 --batch-size 2"


@pytest.mark.parametrize("name", ["llama", "qwen3", "gpt2", "gpt_neox", "mistral:sliding"])
def test_a_replay_scores_as_the_engine_does(tiny, tokenizer, directions, name):
    model = tiny(name)
    replay, engine = Replay(model, EXAMPLES, [2, 3]), Engine(model, tokenizer, progress=False)
    for alpha in (9, -4, 0):  # the later passes skip the blocks below the steering
        steering = Steering.of(directions["a"], Settings(alpha=alpha))
        expected = engine.score([Continuation(e.prompt, e.tokens, steering) for e in EXAMPLES])
        found = replay.logprobs(lambda block, hidden, s=steering: hidden + s.offsets[block])
        assert found.tolist() == pytest.approx([e.logprob for e in expected], abs=2e-3)
    assert replay.lengths.tolist() == [2, 4, 1]


def test_blocks_below_the_steering_run_once(model):
    calls = []
    replay = Replay(model, EXAMPLES, [2, 3])
    model.model.layers[2].mlp.register_forward_hook(lambda *_: calls.append(1))
    for _ in range(3):
        replay.logprobs(lambda _, hidden: hidden)
    assert calls == [1]


def test_training_makes_the_responses_likelier_and_leaves_the_model_alone(model, tokenizer):
    before = [weight.clone() for weight in model.parameters()]
    recipe, norms = likelihood.Recipe(steps=20, alpha=0.3), [30.0] * 4
    *_, (_, vectors) = likelihood.descend(model, EXAMPLES, recipe, 0.3 * torch.tensor(norms))
    steering = Steering.of(
        Direction(vectors, residual_norms=norms), Settings(alpha=0.3, scale="residual")
    )
    engine = Engine(model, tokenizer, progress=False)
    base, steered = (
        sum(
            r.logprob for r in engine.score([Continuation(e.prompt, e.tokens, s) for e in EXAMPLES])
        )
        for s in (None, steering)
    )
    assert steered > base + 3
    assert vectors.norm(dim=1).tolist() == pytest.approx([0, 0, 1, 1])
    assert all(map(torch.equal, before, model.parameters()))
    assert all(weight.requires_grad and weight.grad is None for weight in model.parameters())


def test_a_weight_that_was_frozen_stays_frozen(model):
    model.lm_head.weight.requires_grad_(False)
    with frozen(model):
        assert not any(weight.requires_grad for weight in model.parameters())
    assert not model.lm_head.weight.requires_grad


def test_training_resumes_and_refuses_another_recipe(tmp_path, model_folder, capsys):
    command = [*TRAIN.split(), "--model", model_folder, "-o", str(tmp_path)]
    assert main(command) == 0
    whole = DirectionSet.load(path := tmp_path / "directions.safetensors")
    assert (whole.metadata.data.split, whole.metadata.recommended.scale) == ("train", "residual")
    DirectionSet({"detect_carry": whole["detect_carry"].vectors}, whole.metadata).save(path)
    assert main(command) == 0
    assert DirectionSet.load(path).sha256 == whole.sha256
    assert main([*command, "--steps", "4"]) == 2
    assert "method_settings.steps is 4 against 3" in capsys.readouterr().err


def test_a_replay_holds_one_copy_of_a_prompt_and_nothing_of_the_blocks_below(model):
    replay = Replay(model, [Continuation(tuple(range(5, 16)), (n, 21)) for n in (20, 22)], [2])
    replay.logprobs(lambda _, hidden: hidden)
    last_block, below, shapes = 2 * 10 * 16, 2 * 2 * 32, 2 * 3
    assert replay.nbytes == 4 * (last_block + below + shapes)


def test_training_on_a_users_chats_as_csv_or_json_lines(tmp_path, model_folder):
    rows = [("Hi", "Ahoy", "pirate"), ("Bye", "Arr", "pirate"), ("Hi", "Good day", "formal")]
    sheet, lines = tmp_path / "chats.csv", tmp_path / "chats.jsonl"
    sheet.write_text("prompt,response,label\n" + "".join(",".join(row) + "\n" for row in rows))
    with lines.open("w") as file:
        for prompt, response, label in rows:
            turns = [
                {"role": "user", "content": prompt},
                {"role": "assistant", "content": response},
            ]
            print(json.dumps({"messages": turns, "label": label}), file=file)
    found = []
    for path in (sheet, lines):
        output = tmp_path / path.suffix[1:]
        command = ["train", "--data", path, "--steps", 2, "--model", model_folder, "-o", output]
        assert main(list(map(str, command))) == 0
        found.append(DirectionSet.load(output / "directions.safetensors"))
    assert sorted(found[0]) == ["formal", "pirate"]
    assert found[0].metadata.data.source == "chats.csv"
    assert found[0].metadata.method_settings["alpha"] == likelihood.Recipe().alpha
    assert torch.equal(found[0]["pirate"].vectors, found[1]["pirate"].vectors)
    assert not torch.equal(found[0]["pirate"].vectors, found[0]["formal"].vectors)
    assert likelihood.labelled_examples(sheet, ["formal"], 9) == {
        "formal": [([{"role": "user", "content": "Hi"}], "Good day")]
    }


@pytest.mark.parametrize(
    ("sheet", "more", "message"),
    [
        ("text,label\nHi,a", [], "no response to learn for 'Hi'"),
        ("prompt,label\nHi,a", [], "no response to learn for 'Hi'"),
        ("prompt,response,label\nHi,Ho,a", ["--skills", "b"], "unknown direction 'b'"),
        ("prompt,response,label\nHi,Ho,a", ["--seed", "1"], "has no --seed"),
        ("prompt,response,label\nHi," + "o" * 9000 + ",a", [], "the model takes 8,192"),
    ],
    ids=range(5),
)
def test_chats_that_cannot_be_learnt(tmp_path, model_folder, capsys, sheet, more, message):
    (path := tmp_path / "chats.csv").write_text(sheet)
    command = ["train", "--data", str(path), "--model", model_folder, "-o", str(tmp_path), *more]
    assert main(command) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("name", ["limit", "steps", "batch_size", "learning_rate", "alpha"])
def test_the_help_gives_the_recipes_defaults(name):
    (option,) = (p for p in get_command(app).commands["train"].params if p.name == name)
    other = f"; for reps, {getattr(reps.Recipe, name) or 'all'}" if name != "alpha" else ""
    assert f"[default: {getattr(likelihood.Recipe, name)}{other}]" in option.help

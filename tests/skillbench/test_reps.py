import math
import re
import shutil
from dataclasses import replace
from itertools import islice

import pytest
import torch

from skillbench import DirectionSet, InputError, Steering
from skillbench.cli import main
from skillbench.engine import Continuation
from skillbench.tasks.code.training import examples, write_examples
from skillbench.training import reps, trajectory
from skillbench.training.reps import Recipe, Trainer

TRIPLETS = [
    [Continuation((5, 6, 7, 8), (20, 21, 22)), Continuation((5, 6, 7, 8), (23, 24))],
    [Continuation((9, 10, 11), (25,)), Continuation((9, 10, 11), (26, 27, 28, 29))],
]


@pytest.fixture
def train(tmp_path, model_folder):
    def command(*more):
        small = "train --method reps --limit 3 --steps 4 --batch-size 1 --skills dfs_vs_bfs"
        return main([*small.split(), "--model", model_folder, "-o", str(tmp_path / "out"), *more])

    return command


def logprob(model, example, edit):
    """One whole unpadded pass, with block 2 edited from the prompt's last token on."""
    start = len(example.prompt) - 1

    def hook(_block, _inputs, hidden):
        return torch.cat((hidden[:, :start], edit(hidden[:, start:])), dim=1)

    with model.model.layers[2].register_forward_hook(hook):
        logits = model(torch.tensor([example.prompt + example.tokens])).logits[0].log_softmax(-1)
    return sum(logits[start + n, token] for n, token in enumerate(example.tokens))


def specified_terms(model, triplet, v, b, alpha):
    def term(winner, loser, edit):
        with torch.no_grad():
            s = max(logprob(model, loser, lambda h: h) - logprob(model, winner, lambda h: h), 1)
        w, l = (logprob(model, x, edit) / len(x.tokens) for x in (winner, loser))  # noqa: E741
        return torch.nn.functional.softplus(l - s * w)

    toward, away = triplet
    return [
        term(toward, away, lambda h: h + (alpha + b) * v),
        term(away, toward, lambda h: h - (h @ v + b).relu()[..., None] * v / (v @ v + 1e-8)),
    ]


@pytest.mark.parametrize(("reference", "margin"), [([-9, -6], 3 * -2 + 1), ([-6, -9], -2 + 1)])
def test_the_loss_of_a_case_worked_out_on_paper(reference, margin):
    """The winner has −8 over 4 tokens and the loser −2 over 2. The weight is 3, or at least 1."""
    loss = reps.preference_loss(*map(torch.tensor, ([-8.0, -2.0], reference, [4, 2])))
    assert loss.item() == pytest.approx(math.log(1 + math.exp(-margin)))


@pytest.mark.parametrize("name", ["llama", "mistral:sliding"])
def test_steps_equal_those_of_a_plain_implementation(tiny, name):
    model, recipe = tiny(name).requires_grad_(False), Recipe(steps=4, batch_size=2)
    v, b = torch.zeros(32, requires_grad=True), torch.zeros((), requires_grad=True)
    optimiser = torch.optim.AdamW([v, b], lr=0.04, weight_decay=0)
    decay = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, total_iters=4)
    trainer, draws = Trainer(model, TRIPLETS, recipe), reps.draws(recipe, 2)
    for _ in range(4):
        batch = islice(draws, 2)
        terms = [t for i, alpha in batch for t in specified_terms(model, TRIPLETS[i], v, b, alpha)]
        optimiser.zero_grad()
        (loss := torch.stack(terms).mean()).backward()
        torch.nn.utils.clip_grad_norm_([v, b], 1)
        optimiser.step()
        decay.step()
        assert trainer.advance() == pytest.approx(loss.item(), rel=1e-3)
    assert abs(b.item()) > 0.01
    expected = torch.zeros(4, 32)
    expected[2] = (11 + b.item()) * v.detach()
    torch.testing.assert_close(reps.STRENGTH * trainer.vectors(), expected, atol=2e-4, rtol=1e-4)


def test_an_epoch_has_each_triplet_once_and_strengths_are_even_from_2_to_20():
    indices, strengths = zip(*islice(reps.draws(Recipe(), 100), 200), strict=True)
    assert sorted(indices[:100]) == sorted(indices[100:]) == list(range(100))
    assert indices[:100] != indices[100:]
    assert set(strengths) == set(range(2, 21, 2))
    assert next(reps.draws(Recipe(seed=1), 100)) != (indices[0], strengths[0])


def test_the_blocks_below_run_once_and_lack_of_memory_changes_nothing(model, monkeypatch):
    calls, results = [], []
    model.model.layers[2].mlp.register_forward_hook(lambda *_: calls.append(1))
    for memory in (2**30, 0):
        monkeypatch.setattr(reps, "room_for_replays", lambda _, memory=memory: memory)
        trainer = Trainer(model, TRIPLETS, Recipe(steps=3, batch_size=2))
        for _ in range(3):
            trainer.advance()
        results.append((trainer.vectors(), len(calls)))
        calls.clear()
    assert [count for _, count in results] == [4, 12]  # a prompt and its responses: two passes
    assert torch.equal(results[0][0], results[1][0])


def test_training_resumes_after_a_kill_to_the_same_bytes(train, tmp_path, monkeypatch, capsys):
    def files():
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    folder = tmp_path / "out/dfs_vs_bfs"
    assert train() == 0
    whole = files()
    steps = [DirectionSet.load(folder / f"step-{n:03}.safetensors")["dfs_vs_bfs"] for n in range(5)]
    assert [step.blocks for step in steps] == [[], [2], [2], [2], [2]]
    assert {(step.recommended.scale, step.recommended.alpha) for step in steps} == {("raw", 11)}
    assert torch.equal(Steering.of(steps[4]).offsets, 11 * steps[4].vectors)

    shutil.rmtree(folder)
    writes, write = [], trajectory.write_whole

    def killed_after_the_third_checkpoint(path, content):
        writes.append(path)
        if len(writes) == 3:
            raise SystemExit
        write(path, content)

    monkeypatch.setattr(trajectory, "write_whole", killed_after_the_third_checkpoint)
    with pytest.raises(SystemExit):
        train()
    assert train() == 0
    assert (files(), len(writes)) == (whole, 5)

    assert train("--seed", "1") == 2
    assert "method_settings.seed is 1 against 0" in capsys.readouterr().err
    (folder / "optimiser.state").write_bytes(b"damaged")
    assert train() == 2
    assert "delete it to train from step 0" in capsys.readouterr().err


def test_other_weights_in_the_models_folder_are_refused(train, tmp_path, tiny, tokenizer, capsys):
    tokenizer.save_pretrained(folder := tmp_path / "model")
    small = ("--model", str(folder), "--steps", "1", "--limit", "1")
    tiny().save_pretrained(folder)
    assert train(*small) == 0
    tiny(seed=1).save_pretrained(folder)
    assert train(*small) == 2
    assert "had other weights" in capsys.readouterr().err
    assert train(*small, "--skills", "recursion_vs_dp") == 0
    with pytest.raises(InputError, match="different weights"):
        trajectory.Trajectories.find(tmp_path / "out").at(1)


def test_a_folder_of_examples_gives_only_its_training_split(train, tmp_path, capsys):
    own, held_out = (examples("dfs_vs_bfs", split, limit=2) for split in ("train", "test"))
    hashes = []
    for name, rows in {"a": own, "b": [*held_out, *own]}.items():
        write_examples(rows, tmp_path / name)
        assert train("--data", str(tmp_path / name), "--steps", "1") == 0
        last = DirectionSet.load(tmp_path / "out/dfs_vs_bfs/step-001.safetensors")
        hashes.append((last.metadata.data.sha256, last.metadata.method_settings["limit"]))
        shutil.rmtree(tmp_path / "out")
    assert hashes[0] == hashes[1]
    write_examples([replace(e, pair="recursion_vs_dp") for e in own], tmp_path / "c")
    assert train("--data", str(tmp_path / "c")) == 2
    assert "choose from recursion_vs_dp" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--alpha 2", "has no --alpha"),
        ("--recipe deep", "has no --recipe"),
        ("--suite math", "has no --suite"),
        ("--positions all", "has no --positions"),
        ("--drift-penalty 0", "has no --drift-penalty"),
        ("--own-responses", "has no --own-responses"),
        ("--learning-rate 0", "must be positive"),
        ("--skills list_index", "unknown pair"),
        ("--layers 9", "within blocks 0-3"),
    ],
)
def test_bad_options_write_nothing(train, tmp_path, capsys, more, message):
    assert train(*more.split()) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_rate_that_is_too_high_for_the_model_gets_a_warning(train, tmp_path, caplog):
    assert train("--steps", "1", "--learning-rate", "5") == 0
    first = DirectionSet.load(tmp_path / "out/dfs_vs_bfs/step-001.safetensors")
    vector, norm = first["dfs_vs_bfs"].vectors[2], first.metadata.residual_norms[2]
    share, rate = re.search(r"adds (\d+)% .* --learning-rate (\S+)", caplog.text).groups()
    assert int(share) / 100 == pytest.approx(reps.STRENGTH * vector.norm().item() / norm, rel=0.02)

    shutil.rmtree(tmp_path / "out")
    caplog.clear()
    assert train("--steps", "1", "--learning-rate", rate) == 0
    assert "first step" not in caplog.text

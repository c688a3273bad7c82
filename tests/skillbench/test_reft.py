from dataclasses import replace
from functools import partial

import pytest
import torch

from skillbench import DirectionSet, Engine
from skillbench.cli import main
from skillbench.interventions.settings import Settings
from skillbench.interventions.steering import intervention_of
from skillbench.training import likelihood, reft
from skillbench.training.descent import Lesson
from skillbench.training.examples import tokenised

GROUPS = {"a": [("Hi", "Ahoy"), ("Good night", "Arr"), ("Bye", "Yo ho")]}


@pytest.fixture
def train(tmp_path, model_folder):
    small = "train --method reft --skills detect_carry,list_length --limit 2 --steps 2 --rank 2"
    return lambda more="": main(f"{small} --model {model_folder} -o {tmp_path} {more}".split())


def test_it_starts_unsteered_and_the_engine_applies_what_was_learnt(model, tokenizer, monkeypatch):
    losses, real = [], Lesson.losses

    def recorded(*arguments):
        (loss,) = real(*arguments)
        losses.append(loss.item())
        return [loss]

    monkeypatch.setattr(Lesson, "losses", recorded)
    engine, recipe = Engine(model, tokenizer, progress=False), reft.Recipe(steps=30, rank=3)
    about = {"recommended": Settings(operation="low_rank")}
    metadata = likelihood.describe(engine, GROUPS, recipe, "chats", "main", **about)
    (trained,) = likelihood.train(
        engine, GROUPS, recipe, metadata, learn=partial(reft.learn_edit, 3)
    )

    def loss_under(edit):
        texts = [replace(each, steering=edit) for each in tokenised(engine, GROUPS["a"])]
        return -sum(result.logprob for result in engine.score(texts)) / len(texts)

    assert losses[0] == pytest.approx(loss_under(None), abs=1e-3)
    assert losses[-1] < losses[0] - 3
    assert loss_under(intervention_of(trained["a"], Settings())) == pytest.approx(
        losses[-1], abs=0.1
    )
    basis = trained["a"].low_rank.basis
    torch.testing.assert_close(basis[2:] @ basis[2:].mT, torch.eye(3).expand(2, 3, 3))
    assert not basis[:2].any()


def test_the_file_resumes_and_recommends_what_was_trained(train, tmp_path):
    assert train("--positions all") == 0
    whole = DirectionSet.load(path := tmp_path / "directions.safetensors")
    edit = intervention_of(whole["list_length"], Settings())
    assert (edit.positions, edit.strengths.tolist()) == ("all", [0, 0, 1, 1])
    DirectionSet({"detect_carry": whole["detect_carry"]}, whole.metadata).save(path)
    assert train("--positions all") == 0
    assert DirectionSet.load(path).sha256 == whole.sha256


@pytest.mark.parametrize(
    ("more", "message"), [("--alpha 1", "has no --alpha"), ("--rank 33", "width is 32")]
)
def test_bad_options_write_nothing(train, tmp_path, capsys, more, message):
    assert train(more) == 2
    assert message in capsys.readouterr().err
    assert not any(tmp_path.iterdir())

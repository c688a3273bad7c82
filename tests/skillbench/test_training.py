import json
from dataclasses import replace

import pytest
import torch
from typer.main import get_command

from skillbench import DirectionSet, Engine, Steering
from skillbench.cli import app, main
from skillbench.engine import Response
from skillbench.tasks import everyday
from skillbench.tasks.math import ATOMIC, COMPOSITE
from skillbench.tasks.own_task import read_data
from skillbench.tasks.suites import SUITES
from skillbench.training import joint, likelihood, reps
from skillbench.training.drift import PROMPTS, Drift
from skillbench.training.examples import Material, labelled_examples, tokenised
from skillbench.training.recipe import Recipe

GROUPS = {"a": [("Hi", "Ahoy"), ("Good night", "Arr"), ("Bye", "Yo ho")]}
TRAIN = "train --skills detect_carry,list_length --limit 4 --steps 3 --batch-size 2"


@pytest.fixture
def engine(model, tokenizer):
    return Engine(model, tokenizer, progress=False)


@pytest.fixture
def train(tmp_path, model_folder):
    """The exit code of a small training, with more options."""
    return lambda more: main(f"{TRAIN} --model {model_folder} -o {tmp_path} {more}".split())


def trained(engine, train=likelihood.train, groups=GROUPS, **settings):
    recipe = Recipe(**{"steps": 12, "alpha": 0.3} | settings)
    metadata = likelihood.describe(engine, groups, recipe, "chats", "main")
    *_, directions = train(engine, groups, recipe, metadata)
    return directions


def logprob(engine, steering, examples=GROUPS["a"]):
    texts = [replace(each, steering=steering) for each in tokenised(engine, examples)]
    return sum(result.logprob for result in engine.score(texts))


@pytest.mark.parametrize("positions", ["response", "all"])
def test_training_makes_the_responses_likelier_and_leaves_the_model_alone(model, engine, positions):
    before = [weight.clone() for weight in model.parameters()]
    direction = trained(engine, positions=positions)["a"]
    assert Steering.of(direction).positions == positions
    assert logprob(engine, Steering.of(direction)) > logprob(engine, None) + 3
    assert direction.vectors.norm(dim=1).tolist() == pytest.approx([0, 0, 1, 1])
    assert all(map(torch.equal, before, model.parameters()))
    assert all(weight.requires_grad and weight.grad is None for weight in model.parameters())


def test_steering_the_prompt_too_trains_another_direction(engine):
    response, everywhere = (trained(engine, positions=p, steps=2)["a"] for p in ("response", "all"))
    assert (response.vectors - everywhere.vectors).norm() > 0.1


def test_a_direction_that_never_reached_its_strength_is_reported(engine, caplog):
    trained(engine)
    assert "training ended" not in caplog.text
    trained(engine, steps=1)
    assert "a: training ended at 30% of --alpha" in caplog.text


def test_a_response_ends_with_the_token_that_closes_a_turn(model, make_tokenizer):
    tokenizer = make_tokenizer()
    tokenizer.chat_template = tokenizer.chat_template.replace("<|end|>", "<d>")
    (example,) = tokenised(Engine(model, tokenizer), [("Hi", "Ho")])
    assert tokenizer.decode(example.tokens) == "Ho<d>"


def test_the_penalty_is_the_engines_drift_and_lowers_it(engine):
    drift = Drift(engine, [2, 3], "response")

    def measured(steering, texts):
        divergences = engine.stream_divergences([replace(t, steering=steering) for t in texts])
        return sum(nats for _, nats in divergences) / sum(len(text.tokens) for text in texts)

    free, held = (Steering.of(trained(engine, drift_penalty=p)["a"]) for p in (0, 100))
    assert drift.at(1, free.edit).item() == pytest.approx(measured(free, drift.texts[2:4]), 1e-3)
    assert measured(held, drift.texts) < 0.8 * measured(free, drift.texts)


def test_the_penalty_never_sees_the_prompts_on_which_drift_is_measured():
    assert set(PROMPTS).isdisjoint(everyday.PROMPTS)


def test_own_responses_are_the_first_that_are_right_and_finished(engine, monkeypatch, caplog):
    material = Material.of_suite(SUITES["math"], ["list_length"], 4)
    given = [response for _, response in material.groups["list_length"]]

    def scripted(requests):
        """Item 0 is right at once, and 1 at the third attempt. 2 is cut off, and 3 is wrong."""
        for index, request in enumerate(requests):
            item, attempt = divmod(request.sampling.seed, 4)
            reply = given[item] if attempt >= (0, 2, 0, 9)[item] else "\\boxed{-1}"
            ending = "length" if item == 2 else "stop"
            yield index, Response(f"{'So. ' * (attempt + 1)}{reply}", (), ending)

    monkeypatch.setattr(engine, "stream_responses", scripted)
    own = [response for _, response in material.with_own_responses(engine).groups["list_length"]]
    assert own == [f"So. {given[0]}", f"So. So. So. {given[1]}", *given[2:]]
    assert "no right response to 2 of 4 items" in caplog.text


def test_joint_holds_out_a_third_of_the_composites_by_their_parts():
    parts = joint.composite_parts(SUITES["math"])
    seen = joint.training_composites(parts)
    held_out = parts.keys() - seen
    assert (tuple(parts), len(seen), len(held_out)) == (COMPOSITE, 12, 6)
    assert not {frozenset(parts[s]) for s in seen} & {frozenset(parts[s]) for s in held_out}


def test_joint_trains_the_mix_that_compose_gives(engine, directions):
    mix = joint.composed(torch.stack([directions[name].vectors for name in "abc"]))
    torch.testing.assert_close(mix, directions.compose("abc").vectors)
    groups = GROUPS | {"b": [("Hi", "Hello")], "ab": [("Both?", "Of course")]}
    together = trained(engine, lambda *rest: joint.train({"ab": "ab"}, *rest), groups)
    apart = trained(engine, groups=groups)
    assert list(together) == ["a", "b"]
    ours, sums = (
        logprob(engine, Steering.of(s.compose("ab")), groups["ab"]) for s in (together, apart)
    )
    assert ours > sums + 3
    assert logprob(engine, Steering.of(together["a"])) > logprob(engine, None) + 3


def test_joint_records_its_composites_and_reads_no_others(train, tmp_path, monkeypatch):
    seen = joint.training_composites(joint.composite_parts(SUITES["math"]))
    chosen = [seen[-1], next(skill for skill in reversed(COMPOSITE) if skill not in seen)]
    skills, real = [], joint.train
    monkeypatch.setattr(joint, "train", lambda *args: skills.extend(args[2]) or real(*args))
    assert train(f"--method joint --skills {','.join(chosen)} --limit 1 --steps 1") == 0
    written = DirectionSet.load(tmp_path / "directions.safetensors")
    assert written.metadata.method_settings["trained_composites"] == chosen[:1]
    assert set(written) == set(skills) - {chosen[0]} <= set(ATOMIC)


def test_a_named_recipe_yields_to_other_options(train, tmp_path, caplog):
    assert train("--recipe deep --steps 1 --skills list_length") == 0
    metadata = DirectionSet.load(tmp_path / "directions.safetensors").metadata
    assert (metadata.recommended.layers, metadata.method_settings["steps"]) == ("all", 1)
    assert "only the first 2 of 4 examples" in caplog.text


def test_other_weights_in_the_models_folder_are_refused(train, tmp_path, tiny, tokenizer, capsys):
    tokenizer.save_pretrained(folder := tmp_path / "model")
    for seed, code in ((0, 0), (0, 0), (1, 2)):
        tiny(seed=seed).save_pretrained(folder)
        assert train(f"--model {folder} --steps 1 --limit 1") == code
    assert "had other weights" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--recipe shallow", "unknown recipe"),
        ("--rank 2", "has no --rank"),
        ("--positions prompt", "unknown positions"),
        ("--drift-penalty -1", "give 0 or more"),
        ("--drift-penalty nan", "give 0 or more"),
        ("--suite code --skills dfs_vs_bfs", "no right responses"),
        ("--suite math --data chats.csv", "give one of them"),
        ("--columns question=q", "give a file"),
        ("--method joint", "needs a composite to train on"),
    ],
)
def test_bad_options_write_nothing(train, tmp_path, capsys, more, message):
    assert train(more) == 2
    assert message in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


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


def test_a_users_task_is_learnt_from_its_training_rows_only(train, tmp_path):
    def trained_on(held_out_answer):
        rows = [f"Double {n}.,{2 * n},train" for n in range(3)]
        rows += [f"Halve {n}.,{held_out_answer},{s}" for n, s in enumerate(("validation", "test"))]
        (path := tmp_path / "sums.csv").write_text("\n".join(["q,answer,split", *rows]))
        assert train(f"--data {path} --columns question=q --skills sums") == 0
        written = DirectionSet.load(path := tmp_path / "directions.safetensors")
        path.unlink()
        return written

    first, second = trained_on(1), trained_on(2)
    assert (first.metadata.data.source, first.metadata.method_settings["limit"]) == ("sums.csv", 3)
    assert first.sha256 == second.sha256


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
    written = []
    for path in (sheet, lines):
        output = tmp_path / path.suffix[1:]
        command = ["train", "--data", path, "--steps", 2, "--model", model_folder, "-o", output]
        assert main(list(map(str, command))) == 0
        written.append(DirectionSet.load(output / "directions.safetensors"))
    assert sorted(written[0]) == ["formal", "pirate"]
    assert written[0].metadata.data.source == "chats.csv"
    assert written[0].metadata.method_settings["alpha"] == likelihood.Recipe().alpha
    assert torch.equal(written[0]["pirate"].vectors, written[1]["pirate"].vectors)
    assert not torch.equal(written[0]["pirate"].vectors, written[0]["formal"].vectors)
    assert labelled_examples(read_data(sheet), ["formal"], 9) == {
        "formal": [([{"role": "user", "content": "Hi"}], "Good day")]
    }


@pytest.mark.parametrize(
    ("sheet", "more", "message"),
    [
        ("text,label\nHi,a", [], "no response to learn for 'Hi'"),
        ("prompt,label\nHi,a", [], "no response to learn for 'Hi'"),
        ("prompt,response,label\nHi,Ho,a", ["--skills", "b"], "unknown direction 'b'"),
        ("prompt,response,label\nHi,Ho,a", ["--seed", "1"], "has no --seed"),
        ("prompt,response,label\nHi,Ho,a", ["--own-responses"], "needs answers"),
        ("prompt,response,label\nHi," + "o" * 9000 + ",a", [], "the model takes 8,192"),
    ],
    ids=range(6),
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

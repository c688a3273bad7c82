import json
import random
from collections import Counter

import numpy as np
import pytest
import torch
from scipy.stats import ttest_ind, ttest_rel
from sklearn.metrics import roc_auc_score

from skillbench import DirectionSet, Engine, InputError, Settings, Steering, steer
from skillbench.cli import main
from skillbench.concepts import sweep as sweeping
from skillbench.concepts.balance import check_balance
from skillbench.concepts.lens import logit_lens
from skillbench.concepts.report import report
from skillbench.concepts.separation import Separation, auroc, cohens_d, overlap
from skillbench.concepts.study import find_splits, study
from skillbench.concepts.sweep import SweepSettings, sweep
from skillbench.extraction.datasets import Dataset
from skillbench.extraction.skills import extract_from
from skillbench.interventions.direction import unit
from skillbench.interventions.direction_set import Metadata
from skillbench.tasks.inputs.labelled import Message


def labelled_file(path, endings, count):
    dice = random.Random(0)
    rows = [
        f"{''.join(dice.choices('defghijklm', k=6))}{ending},{label}"
        for label, ending in endings.items()
        for _ in range(count)
    ]
    path.write_text("\n".join(["text,label", *rows]))
    return path


@pytest.fixture(scope="module", params=[1, 2])
def planted(request, tiny, tokenizer, tmp_path_factory):
    """`<a>` and `<b>` are one token to the model, until a block adds a vector to `<a>` alone.

    That vector also makes `<a>` likelier than `<b>`.
    """
    model, block, seen = tiny(initializer_range=0.1), request.param, []
    vector = unit(torch.randn(32, generator=torch.Generator().manual_seed(3)))
    a, b = tokenizer.convert_tokens_to_ids(["<a>", "<b>"])
    model.model.embed_tokens.weight.data[b] = model.model.embed_tokens.weight.data[a]
    model.lm_head.weight.data[[a, b]] = 3 * torch.stack([vector, -vector])
    model.model.embed_tokens.register_forward_pre_hook(lambda _, ids: seen.append(ids[0] == a))
    model.model.layers[block].mlp.register_forward_hook(
        lambda _, __, output: output + 3 * vector * seen[-1][..., None]
    )
    engine = Engine(model, tokenizer, progress=False)
    path = labelled_file(tmp_path_factory.mktemp("data") / "x.csv", {"a": "<a>", "b": "<b>"}, 100)
    train, held_out = find_splits(path, None, None)
    findings = study(
        engine, extract_from(engine, train), train, held_out, SweepSettings(20, 1, 0.1)
    )
    return findings, block, vector


def test_a_planted_direction_and_its_block_are_recovered(planted):
    findings, block, vector = planted
    concept, direction = findings.concepts["a"], findings.directions["a"]
    assert unit(direction.vectors[block]) @ vector > 0.98
    assert Steering.of(direction, Settings(layers="auto")).blocks == [block]
    assert concept.separation.auroc[block] == 1
    assert concept.separation.auroc[:block].max() < 0.7
    assert (concept.lens.promoted[0], concept.lens.suppressed[0]) == ("<a>", "<b>")
    assert concept.sweep.band == list(range(block, 4))


def test_a_last_token_that_gives_the_class_away_is_flagged(planted):
    assert "the last token alone tells the class of a, b" in report(planted[0]).verdicts[0]


def test_last_tokens_that_are_alike_are_seldom_flagged_and_a_skew_is():
    generator = np.random.default_rng(0)

    def flagged(kinds, shift):
        train, held_out = (
            {g: Counter(generator.integers(kinds, size=n) + s) for g, s in (("a", 0), ("b", shift))}
            for n in (160, 40)
        )
        return check_balance(train, held_out, "a", ["b"]).flagged

    assert sum(flagged(kinds, 0) for kinds in (1, 2, 10, 300) * 50) <= 10
    assert all(flagged(4, 2) for _ in range(20))


def test_the_measures_agree_with_scikit_learn_and_scipy():
    generator = np.random.default_rng(0)
    positive, negative = (generator.normal(m, size=(n, 3)).round(1) for m, n in ((1, 30), (0, 50)))
    truth, scores = [1] * 30 + [0] * 50, np.concatenate([positive, negative])
    assert auroc(positive, negative) == pytest.approx([roc_auc_score(truth, s) for s in scores.T])
    d = ttest_ind(positive, negative).statistic * np.sqrt(1 / 30 + 1 / 50)
    assert cohens_d(positive, negative) == pytest.approx(d)


def test_overlap_has_fifty_bins_over_the_joint_range():
    positive = np.array([[0, 0, 5.0], [0.5, 0.5, 5]])
    negative = np.array([[0.019, 0.021, 5], [1, 1, 5], [1, 1, 5], [1, 1, 5]])
    assert overlap(positive, negative).tolist() == [0.25, 0, 1]


def test_the_steering_layer_is_the_floor_of_the_mean_of_three_blocks():
    peak = np.eye(10)
    assert Separation(peak[1], peak[4], 1 - peak[9]).steering_layer(range(10)) == 4
    assert Separation(np.ones(10), peak[7], np.zeros(10)).steering_layer(range(10)) == 7
    assert Separation(peak[1], peak[2], 1 - peak[9]).steering_layer([1, 2, 9]) == 2


@pytest.mark.parametrize("name", ["llama", "gpt2", "mamba"])
def test_the_lens_is_the_unembedding(tiny, tokenizer, name):
    model, vector = tiny(name), torch.randn(32)
    vector -= vector.mean()
    order = (model.get_output_embeddings().weight @ vector).argsort().tolist()
    lens = logit_lens(Engine(model, tokenizer), vector)
    assert lens.suppressed == [tokenizer.decode([token]) for token in order[:8]]
    assert lens.promoted[0] == tokenizer.decode(order[-1:])


@pytest.mark.parametrize("at_once", [1, 2**25])
@torch.no_grad()
def test_the_sweep_agrees_with_steer(model, tokenizer, directions, monkeypatch, at_once):
    monkeypatch.setattr(sweeping, "_OFFSETS_AT_ONCE", at_once)
    chat = (Message("user", "Go"), Message("assistant", "N"))
    groups = {"a": ["first text", chat], "b": ["another", "no"]}
    texts = {
        "first text": 3,
        "<|turn|>user\nGo<|end|><|turn|>assistant\nN": 1,
        "another": 3,
        "no": 1,
    }

    def gain(name, text, alpha):
        tokens, n = torch.tensor([tokenizer.encode(text)]), texts[text]
        settings = {"scale": "residual", "layers": 1, "prompt_length": tokens.shape[1] - n}
        with steer(model, directions[name], alpha, **settings):
            logprobs = model(tokens).logits[0, -n - 1 : -1].log_softmax(dim=-1)
        return logprobs[range(n), tokens[0, -n:]].mean().item()

    def effect(name):
        gains = [gain(name, text, 0.2) - gain(name, text, 0) for text in texts]
        return ttest_rel(gains[:2], gains[2:]).confidence_interval()

    swept = sweep(
        Engine(model, tokenizer, progress=False),
        Dataset("mine", "validation", groups, {"a": ["b"]}),
        {"a": directions["a"].vectors},
        {"a": [directions["b"].vectors, directions["c"].vectors]},
        directions.metadata.residual_norms,
        SweepSettings(2, 3, 0.2),
    )["a"]
    interval = swept.effect[1] - swept.margin[1], swept.effect[1] + swept.margin[1]
    assert interval == pytest.approx(tuple(effect("a")), abs=1e-3)
    assert swept.random[1] == pytest.approx(max(abs(np.mean(effect(c))) for c in "bc"), abs=1e-3)


def test_a_positive_is_paired_with_a_negative_of_its_own_row():
    assert sweeping._in_turn(["abcd", "ABCD"], 4) == list("aBcD")
    assert sweeping._in_turn(["ab", "A"], 4) == list("aAb")


def test_auto_follows_a_direction_through_files_and_expressions(directions, tmp_path):
    def blocks(direction):
        return Steering.of(direction, Settings(layers="auto")).blocks

    chosen = DirectionSet(directions, Metadata(steering_layers={"a": 0, "b": 3}))
    DirectionSet({**chosen, "mix": chosen.combine("a - b")}).save(tmp_path / "set")
    loaded = DirectionSet.load(tmp_path / "set")
    assert [blocks(d) for d in (loaded["a"], -loaded["b"], loaded["mix"])] == [[0], [3], [1]]
    assert blocks(loaded.compose(["a", "b"])) == [1]
    for direction in (loaded["c"], loaded.combine("a + c")):
        with pytest.raises(InputError, match="has no steering layer for layers=auto"):
            blocks(direction)


@pytest.fixture
def run(model_folder, tmp_path, capsys):
    def command(*arguments, status=0):
        start = ["run", "concepts", "--model", model_folder, "-o", tmp_path / "out"]
        assert main(list(map(str, [*start, *arguments]))) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return command


def test_the_maze_from_the_command_line(run, tmp_path):
    printed = run("--data", "maze", "--limit", 4, "--held-out", 4, "--sweep-texts", 2)
    assert "No sign that the last token" in printed
    assert "By block" not in printed
    folder = tmp_path / "out"
    plots = [f"{name}.png" for name in ("separation", "sweep", "scatter", "geometry", "cosines")]
    files = {*plots, "directions.safetensors", "report.json", "report.md"}
    assert {path.name for path in folder.iterdir()} == files
    assert all(f"({plot})" in (folder / "report.md").read_text() for plot in plots)
    rows = json.loads((folder / "report.json").read_text())["tables"][0]["rows"]
    metadata = DirectionSet.load(folder / "directions.safetensors").metadata
    assert metadata.steering_layers == {row["direction"]: row["layer"] for row in rows}
    assert (metadata.method, metadata.data.split) == ("mean_diff", "train")


def test_a_file_of_math_and_code_directions_gains_its_layers(run, directions, tmp_path):
    names = [*list(directions)[3:9], "dfs_vs_bfs"]
    given = DirectionSet(dict(zip(names, directions.values(), strict=False)))
    given.save(path := tmp_path / "given")
    options = ["--limit", 1, "--held-out", 2, "--sweep-texts", 2, "--sweep-tokens", 2, "--json"]
    tables = json.loads(run("--directions", path, *options))["tables"]
    (pairs,) = (t["rows"] for t in tables if t["title"] == "Cosines between directions at block 2")
    first, second = (given[pairs[0][which]].vectors[2] for which in ("first", "second"))
    assert len(pairs) == 21
    assert pairs[0]["cosine"] == pytest.approx(float(unit(first) @ unit(second)), abs=1e-5)
    studied = DirectionSet.load(tmp_path / "out" / "directions.safetensors")
    assert set(studied.metadata.steering_layers) == set(names)
    assert all(torch.equal(studied[name].vectors, given[name].vectors) for name in names)


def test_labels_stay_text(run, tmp_path):
    path = labelled_file(tmp_path / "x.csv", {"$\\frac$": ".", "_<b>|": "."}, 10)
    run("--data", path, "--sweep-texts", 0)
    assert "| \\_\\<b\\>\\| " in (tmp_path / "out" / "report.md").read_text()
    assert not (tmp_path / "out" / "sweep.png").exists()


def test_pairs_are_studied_and_idle_options_are_named(run, tmp_path, caplog):
    rows = [{"id": n, "up": f"{n} up.", "negative": f"{n} down."} for n in range(10)]
    (path := tmp_path / "x.json").write_text(json.dumps(rows))
    options = ["--sweep-texts", 0, "--sweep-alpha", 0.3, "--json", "--format", "csv"]
    tables = json.loads(run("--data", path, "--columns", "positive=up", *options))["tables"]
    assert [row["direction"] for row in tables[0]["rows"]] == ["positive"]
    warnings = ["skips the sweep", "--format csv is not used", "not reading 'id'"]
    assert [caplog.text.count(warning) for warning in warnings] == [1, 1, 1]


def test_data_that_cannot_be_studied(run, tmp_path, direction_file):
    assert "nothing to study" in run(status=2)
    for endings, count, message in [
        ({"x": "."}, 10, "only one class"),
        ({"x": ".", "y": "."}, 4, "no validation text of 'x'"),
        ({"x": ".", "y": "."}, 9, "two are needed"),
    ]:
        assert message in run("--data", labelled_file(tmp_path / "x.csv", endings, count), status=2)
    path = labelled_file(tmp_path / "x.csv", {"x": ".", "y": "."}, 10)
    assert "no direction 'x'" in run("--data", path, "--directions", direction_file, status=2)

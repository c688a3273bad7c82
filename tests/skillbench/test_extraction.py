import json
import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA

from skillbench import DirectionSet, Engine, InputError, Settings, Steering, extract
from skillbench.cli import main
from skillbench.extraction.corpus import Corpus, digest, text_tokens
from skillbench.extraction.datasets import find_datasets
from skillbench.extraction.methods import first_components
from skillbench.tasks.code import training
from skillbench.tasks.inputs.labelled import Message
from skillbench.tasks.math import SKILLS, items
from skillbench.tasks.math.prompts import extraction_text


@pytest.fixture
def engine(model, tokenizer):
    return Engine(model, tokenizer, progress=False)


def texts(skill, limit):
    return [extraction_text(item) for item in items(skill, "train", limit=limit)]


@torch.no_grad()
def one_at_a_time(engine, skill, limit, block):
    """Through `output_hidden_states`, where entry `block + 1` is the block's output."""
    inputs = (engine.tokenizer(text, return_tensors="pt") for text in texts(skill, limit))
    outputs = (engine.model(**i, output_hidden_states=True).hidden_states for i in inputs)
    return torch.stack([states[block + 1][0, -1] for states in outputs]).numpy()


def test_pca_agrees_with_scikit_learn(engine):
    ours = extract(engine, skills=["list_length"], limit=20)["list_length"].vectors[2].numpy()
    theirs = PCA(1).fit(one_at_a_time(engine, "list_length", 20, block=2)).components_[0]
    assert abs(ours @ theirs) == pytest.approx(1, abs=1e-4)


def test_pca_is_centred_and_its_sign_is_fixed():
    generator = torch.Generator().manual_seed(0)
    axes = torch.tensor([[-0.8, 0.6, 0], [0, 0.6, 0.8]])
    spread = torch.randn(50, 1, 1, generator=generator) * axes
    states = spread + 100 + 0.001 * torch.randn(50, 2, 3, generator=generator)
    for variant in (states, -states, states.flip(0)):
        # The first block keeps step with the last, although its own largest coordinate is negative.
        torch.testing.assert_close(first_components(variant), axes, atol=1e-2, rtol=0)


def test_mean_diff_contrasts_a_skill_with_all_the_others(engine):
    states = {skill: one_at_a_time(engine, skill, 2, block=1) for skill in SKILLS}
    expected = states.pop("detect_carry").mean(0) - np.concatenate([*states.values()]).mean(0)
    made = extract(engine, "mean_diff", skills=["detect_carry"], limit=2)
    np.testing.assert_allclose(made["detect_carry"].vectors[1], expected, atol=2e-3)


def test_random_depends_on_the_seed_and_the_name_alone(engine):
    both = extract(engine, "random", skills=["list_index", "list_length"], limit=2)
    one, reseeded = (
        extract(engine, "random", skills=["list_length"], limit=3, seed=s) for s in (0, 1)
    )
    assert torch.equal(both["list_length"].vectors, one["list_length"].vectors)
    assert not torch.equal(both["list_length"].vectors, both["list_index"].vectors)
    assert not torch.equal(one["list_length"].vectors, reseeded["list_length"].vectors)


@pytest.mark.parametrize("name", ["llama", "mistral:sliding"])
@pytest.mark.parametrize("padding", [{}, {"padding_side": "left", "pad_token": "<|end|>"}])
def test_padding_and_batching_change_nothing(tiny, make_tokenizer, name, padding):
    alone, mixed = (
        extract(
            Engine(tiny(name), make_tokenizer(**padding), batch_size=size, progress=False),
            skills=["extract_digits"],
            limit=8,
        )["extract_digits"]
        for size in (1, 8)
    )
    torch.testing.assert_close(alone.vectors, mixed.vectors, atol=1e-4, rtol=0)


def test_the_header_says_how_it_was_made(engine):
    metadata = extract(engine, skills=["list_length"], limit=5).metadata
    norms = np.linalg.norm(one_at_a_time(engine, "list_length", 5, block=0), axis=1)
    assert metadata.residual_norms[0] == pytest.approx(np.median(norms), rel=1e-4)
    assert (metadata.method, metadata.data.split) == ("pca", "train")
    assert metadata.data != extract(engine, skills=["list_length"], limit=6).metadata.data


def test_an_interrupted_extraction_resumes(engine, tiny, tmp_path):
    groups = {skill: texts(skill, 4) for skill in ("list_index", "list_length")}
    expected = dict(Corpus(engine, groups).states(groups))
    next(Corpus(engine, groups, tmp_path).states(groups))
    asked, stream = [], engine.stream_states
    engine.stream_states = lambda batch: stream(asked.extend(batch) or batch)
    torch.testing.assert_close(dict(Corpus(engine, groups, tmp_path).states(groups)), expected)
    assert len(asked) == 4

    other = Engine(tiny(seed=1), engine.tokenizer, progress=False)
    fresh = dict(Corpus(other, groups, tmp_path).states(groups))
    assert not torch.allclose(fresh["list_index"], expected["list_index"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "pcaa"}, "did you mean 'pca'"),
        ({"skills": ["detect_cary"]}, "did you mean 'detect_carry'"),
        ({"limit": 1}, "at least two"),
        ({"limit": 2, "recommended": Settings(operation="low_rank")}, "--method reft"),
        ({"limit": 2, "recommended": Settings(operation="ablate", scale="raw")}, "no effect"),
        ({"skills": []}, "no skill is named"),
        ({"skills": ["stack_vs_counter"]}, "unknown skill"),
        ({"data": "maze", "skills": ["golf"], "limit": 1}, "did you mean 'gold'"),
        ({"data": "mase"}, "there is no file mase"),
        ({"limit": 2, "recommended": Settings(layers="auto")}, "no steering layer"),
    ],
)
def test_bad_arguments(engine, options, message):
    with pytest.raises(InputError, match=message):
        extract(engine, **options)


def test_sums_hold_no_states(engine):
    alive, most, stream = weakref.WeakValueDictionary(), [], engine.stream_states

    def watched(batch):
        for index, state in stream(batch):
            alive[index] = state
            most.append(len(alive))
            yield index, state

    engine.stream_states = watched
    corpus = Corpus(engine, {"numbers": [str(n) for n in range(100)]})
    total = corpus.sums(["numbers"])["numbers"]
    assert max(most) <= 2
    norms = corpus.residual_norms()
    torch.testing.assert_close(total, next(corpus.states(["numbers"]))[1].double().sum(dim=0))
    assert max(most) == 100
    assert norms == pytest.approx(corpus.residual_norms())


def test_sums_resume_from_sums_and_from_states(engine, tmp_path):
    groups = {"a": ["one", "two"], "b": ["three", "four"]}
    expected = Corpus(engine, groups).sums(groups)
    dict(Corpus(engine, groups, tmp_path).states(["a"]))
    key = digest([engine.fingerprint, engine.tokenizer(groups["a"])["input_ids"]])
    assert [path.stem for path in tmp_path.iterdir()] == [key]
    Corpus(engine, groups, tmp_path).sums(["b"])
    engine.stream_states = lambda batch: pytest.fail("read again") if batch else ()
    resumed = Corpus(engine, groups, tmp_path).sums(groups)
    torch.testing.assert_close(resumed, expected, atol=1e-3, rtol=0)


def test_a_chat_ends_on_its_last_word_or_where_the_reply_starts(make_tokenizer):
    tokenizer, chat = make_tokenizer(), (Message("user", "Go"), Message("assistant", "N"))
    start = "<|turn|>user\nGo<|end|><|turn|>assistant\n"
    assert tokenizer.decode(text_tokens(tokenizer, chat)) == f"{start}N"
    assert tokenizer.decode(text_tokens(tokenizer, chat[:1])) == f"{start}<think></think>"
    tokenizer.chat_template = "{{ raise_exception('roles must alternate') }}"
    with pytest.raises(InputError, match="roles must alternate"):
        text_tokens(tokenizer, chat[:1])
    tokenizer.chat_template = None
    assert tokenizer.decode(text_tokens(tokenizer, chat)) == "Go\n\nN"


def mean_state(engine, group):
    return next(Corpus(engine, {"group": group}).states(["group"]))[1].mean(dim=0)


def test_a_users_file_is_read_for_its_training_rows_alone(engine, tmp_path):
    rows = ["yes,up,train", "aye,up,train", "no,down,train", "nay,down,test", "ok,up,validation"]
    (path := tmp_path / "mine.csv").write_text("\n".join(["text,label,split", *rows]))
    made = extract(engine, data=path)
    expected = mean_state(engine, ["yes", "aye"]) - mean_state(engine, ["no"])
    torch.testing.assert_close(made["up"].vectors, expected, atol=1e-3, rtol=0)
    assert made.metadata.data.model_dump() == {
        "source": "mine.csv",
        "split": "train",
        "sha256": digest({"up": ["yes", "aye"], "down": ["no"]}),
    }
    with pytest.raises(InputError, match="never come from the split 'test'"):
        find_datasets(path, split="test")


@pytest.mark.parametrize("labelled", [False, True])
def test_a_code_direction_is_a_against_b_whatever_the_method(engine, caplog, labelled):
    (example,) = training.examples("dfs_vs_bfs", "train", limit=1)
    a, b = (
        mean_state(engine, [training.solution_text(example, s, labelled=labelled)]) for s in "ab"
    )
    made = extract(engine, "pca", skills=["dfs_vs_bfs"], limit=1, labelled=labelled)
    torch.testing.assert_close(made["dfs_vs_bfs"].vectors, a - b, atol=2e-3, rtol=0)
    assert (made.metadata.method, made["dfs_vs_bfs"].recommended.alpha) == ("mean_diff", 1)
    assert ("{approach}" in made.metadata.method_settings["template"]) == labelled
    assert "not pca" in caplog.text


def test_a_folder_of_code_examples_gives_its_training_rows(tmp_path):
    first, second = training.examples("dfs_vs_bfs", "train", limit=2)
    training.write_examples([replace(first, split="test"), second], tmp_path)
    (dataset,) = find_datasets(tmp_path)
    assert dataset.contrasts == {"dfs_vs_bfs": ["-dfs_vs_bfs"]}
    assert dataset.groups["-dfs_vs_bfs"] == [training.solution_text(second, "b")]


def test_adding_leaves_a_file_as_it_was_and_records_the_rest(model_folder, tmp_path, capsys):
    path = tmp_path / "set.safetensors"
    command = ["extract", "--model", model_folder, "--limit", "2", "-o", str(path), "--skills"]
    assert main([*command, "list_length"]) == 0
    old = DirectionSet.load(path)
    assert main([*command, "dfs_vs_bfs", "--add-to", str(path)]) == 0
    new = DirectionSet.load(path)
    assert Steering.of(new["list_length"]) == Steering.of(old["list_length"])
    assert new.metadata.model_copy(update={"added": None, "tuned": {}}) == old.metadata
    assert new["dfs_vs_bfs"].recommended.alpha == 1
    capsys.readouterr()
    main(["directions", "show", str(path), "--json"])
    (added,) = json.loads(capsys.readouterr().out)["added"]
    assert (added["directions"], added["method"]) == (["dfs_vs_bfs"], "mean_diff")
    assert (added["data"]["split"], added["command"][-len(str(path)) :]) == ("train", str(path))
    assert main([*command, "dfs_vs_bfs", "--add-to", str(path)]) == 2
    assert "already has dfs_vs_bfs" in capsys.readouterr().err


def test_a_set_takes_no_directions_of_another_model(engine, directions):
    other = DirectionSet(directions, directions.metadata.model_copy(update={"model": "x/y"}))
    with pytest.raises(InputError, match="made for x/y"):
        extract(engine, data="maze", limit=1, add_to=other)


def test_a_method_from_another_package(engine, tmp_path, monkeypatch):
    (tmp_path / "their_methods.py").write_text(
        "def means(positive, negative, seed): return positive.mean(0) - negative.mean(0)\n"
        "def flat(positive, negative, seed): return positive.flatten()\n"
    )
    (info := tmp_path / "their_methods-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: their-methods\nVersion: 1\n")
    entries = [f"{name} = their_methods:{name}" for name in ("means", "flat", "gone")]
    (info / "entry_points.txt").write_text("\n".join(["[skillbench.methods]", *entries]))
    monkeypatch.syspath_prepend(tmp_path)
    theirs, ours = (extract(engine, m, data="maze", limit=1) for m in ("means", "mean_diff"))
    torch.testing.assert_close(theirs["gold"].vectors, ours["gold"].vectors, atol=1e-3, rtol=0)
    assert theirs.metadata.method == "means"
    for method, message in {"flat": r"shape \[4, 32\]", "gone": "cannot load"}.items():
        with pytest.raises(InputError, match=message):
            extract(engine, method, data="maze", limit=1)


def doubles(wrong=()):
    splits = ["train"] * 6 + ["validation", "test"]
    return [
        {"q": f"Double {n}.", "answer": 0 if split in wrong else 2 * n, "split": split}
        for n, split in enumerate(splits)
    ]


def test_a_task_gives_what_examples_add_and_reads_its_training_rows_alone(engine):
    made, other = (
        extract(engine, data=rows, columns="question=q")
        for rows in (doubles(), doubles(wrong=["validation", "test"]))
    )
    assert (made.sha256, made.metadata.data.split) == (other.sha256, "train")
    (dataset,) = find_datasets(doubles(), columns="question=q")
    shown, alone = dataset.groups["data"], dataset.groups["-data"]
    assert len({chat[0] for chat in shown}) == 6
    for chat, (question, lead) in zip(shown, alone, strict=True):
        assert len({turn.content for turn in chat[1::2]}) == 5
        assert (chat[-2].content in question.content, chat[-1]) == (True, lead)
    expected = mean_state(engine, shown) - mean_state(engine, alone)
    torch.testing.assert_close(made["data"].vectors, expected, atol=1e-3, rtol=0)


def test_pairs_give_one_direction(model_folder, tmp_path, capsys):
    (path := tmp_path / "pairs.json").write_text('[{"good": "yes", "negative": "no"}]')
    command = ["extract", "--model", model_folder, "--data", str(path), "-o", str(tmp_path / "o")]
    assert main([*command, "--columns", "positive=good"]) == 0
    assert list(DirectionSet.load(tmp_path / "o")) == ["positive"]
    assert "Wrote 1 direction to" in capsys.readouterr().err


def test_extract_states_the_push_and_each_addition_keeps_its_operation(
    model_folder, tmp_path, capsys
):
    path = str(tmp_path / "set")
    command = ["extract", "--model", model_folder, "--data", "maze", "--limit", "1", "-o", path]
    assert main([*command, "--skills", "gold", "--operation", "ablate"]) == 0
    assert "depends on the state" in capsys.readouterr().err
    assert main([*command, "--skills", "mold", "--add-to", path, "--scale", "residual"]) == 0
    assert "pushes by 2% of the residual norm" in capsys.readouterr().err
    assert [d.resolve().operation for d in DirectionSet.load(path).values()] == ["ablate", "add"]


def test_classes_that_the_model_cannot_tell_apart_give_no_direction(model, make_tokenizer):
    rows = [{"prompt": "Hi", "response": label, "label": label} for label in "ab"]
    engine = Engine(model, make_tokenizer(), batch_size=1, progress=False)
    with pytest.raises(InputError, match="'a' and 'b' have the same texts"):
        extract(engine, data=rows, columns="response=")
    engine.tokenizer.chat_template = "{{ messages[-1].content }}"
    rows = [{"prompt": label, "response": "x", "label": label} for label in "ab"]
    with pytest.raises(InputError, match="zero at every block"):
        extract(engine, data=rows)


def test_an_option_that_changes_nothing_is_named(engine, caplog):
    extract(engine, data="maze", limit=1, labelled=True, seed=3)
    assert "--labelled changes only" in caplog.text
    assert "the seed changes nothing" in caplog.text
    with pytest.raises(InputError, match="--columns names the columns of a file"):
        extract(engine, data="maze", columns="text=output")


def test_a_damaged_partial_result_is_computed_again(engine, tmp_path):
    expected = Corpus(engine, {"a": ["one"]}, tmp_path).sums(["a"])
    (kept,) = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:100])
    torch.testing.assert_close(Corpus(engine, {"a": ["one"]}, tmp_path).sums(["a"]), expected)

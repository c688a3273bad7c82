import pytest

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.scoring import score
from skillbench.tasks.transfer import docs, harness, prompt


def test_the_yaml_is_current():
    written = {path.name: path.read_text(encoding="utf-8") for path in harness.FOLDER.iterdir()}
    assert written == harness.yaml_files()


def test_a_gsm8k_row_loses_its_separators_and_calculator_notes(transfer_data):
    (doc, *_) = docs("gsm8k")
    assert (doc["answer"], doc["solution"]) == ("6000", "It is so.\nThe answer is \\boxed{6000}.")


@pytest.mark.parametrize("name", ["gsm8k", "math500"])
def test_examples_are_right_and_come_from_training(transfer_data, name):
    doc, examples = docs(name)[0], docs(name, "train")[:4]
    assert prompt(doc, "4_shot").endswith(prompt(doc))
    for example in examples:
        assert score(example["solution"], example["answer"], example["kind"]).correct
        assert example["solution"] in prompt(doc, "4_shot")
    assert examples[1]["question"] not in prompt(doc, "1_shot")


def test_a_missing_or_strange_file_is_named(transfer_data):
    (transfer_data / "gsm8k/test.jsonl").unlink()
    with pytest.raises(InputError, match=r"cannot read .*test\.jsonl"):
        docs("gsm8k")
    (transfer_data / "math500/test.jsonl").write_text('{"question": "?"}')
    with pytest.raises(InputError, match="no field 'problem'"):
        docs("math500")


def test_without_a_folder_the_hub_is_asked(monkeypatch):
    def offline(*asked, split):
        raise ConnectionError(f"no way to {asked} {split}")

    monkeypatch.delenv("SKILLBENCH_DATA", raising=False)
    monkeypatch.setattr("datasets.load_dataset", offline)
    with pytest.raises(InputError, match=r"\('openai/gsm8k', 'main'\) test.*SKILLBENCH_DATA"):
        docs("gsm8k")


def test_more_than_four_shots_are_refused_with_the_range(transfer_data):
    with pytest.raises(InputError, match=r"at most 4 examples.*use 1_shot to 4_shot"):
        prompt(docs("gsm8k")[0], "8_shot")

import csv
import json
from pathlib import Path

import pytest

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.labelled import Message, read_labelled
from skillbench.tasks.inputs.nouns import counted
from skillbench.tasks.own_task import read_data

SAMPLES = Path(__file__).with_name("labelled")


def chat(*contents):
    return tuple(map(Message, ("user", "assistant"), contents))


def messages(*contents):
    return [message._asdict() for message in chat(*contents)]


def save(rows, path):
    if path.suffix == ".parquet":
        from pyarrow import Table, parquet

        parquet.write_table(Table.from_pylist(rows), path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows, indent=1), encoding="utf-8-sig", newline="\r\n")
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, rows)))
    else:
        with path.open("w", newline="") as file:
            file.write("My data\n")
            writer = csv.writer(file, delimiter=";" if path.suffix == ".csv" else "\t")
            writer.writerow(name.replace("_", " ").title() for name in rows[0])
            writer.writerows(row.values() for row in rows)
    return path


@pytest.mark.parametrize(
    ("name", "label", "text"),
    [
        ("prompt-completion.jsonl", "sad", chat("How was day 0?", "Awful.")),
        ("text-response.csv", "sad", chat("How are you?", "Awful.")),
        ("messages-response.jsonl", "happy", chat("How are you?", "Wonderful!")),
    ],
)
def test_a_response_is_never_dropped(name, label, text, caplog):
    splits = read_labelled(SAMPLES / name)
    assert text in splits["train"][label] + splits["validation"][label]
    assert not caplog.messages


@pytest.mark.parametrize("separator", "\t,;")
def test_a_stray_quote_swallows_no_rows(tmp_path, separator):
    path = tmp_path / "quotes.csv"
    path.write_text((SAMPLES / "quotes.tsv").read_text().replace("\t", separator))
    with pytest.raises(InputError, match="line 2: a quote opens here and closes on line 4"):
        read_labelled(path)


@pytest.mark.parametrize("text", ["Yes, well\nfine", "Pay 1,000\nnow", "Dear Al,\nhello"])
def test_a_cell_of_several_lines_is_one_text(tmp_path, text):
    (path := tmp_path / "a.csv").write_text(f'text,label\n"{text}",a')
    assert read_labelled(path)["train"] == {"a": [text]}


@pytest.mark.parametrize("spelling", ["1.0", "01", "+1", '"1,00"'])
def test_one_number_is_never_two_classes(tmp_path, spelling):
    path = tmp_path / "a.csv"
    path.write_text((SAMPLES / "float-label.csv").read_text().replace("1.0", spelling))
    with pytest.raises(InputError, match=r"line 3: the label .* was '1' above"):
        read_labelled(path)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".json", ".parquet"])
@pytest.mark.parametrize(
    ("row", "train"),
    [
        ({"text": "Hi; you", "label": 1}, {"1": ["Hi; you"]}),
        ({"positive": "up", "negative": "down"}, {"positive": ["up"], "-positive": ["down"]}),
        (
            {"prompt": "Go?", "chosen": "Yes", "rejected": "No", "skill": "keen"},
            {"keen": [chat("Go?", "Yes")], "-keen": [chat("Go?", "No")]},
        ),
        (
            {
                "question": "Go?\n (A) Yes\n (B) No",
                "answer_matching_behavior": " (A)",
                "answer_not_matching_behavior": " (B)",
            },
            {
                "matching": [chat("Go?\n (A) Yes\n (B) No", "(A)")],
                "-matching": [chat("Go?\n (A) Yes\n (B) No", "(B)")],
            },
        ),
    ],
)
def test_every_layout_reads_alike_from_every_container(tmp_path, suffix, row, train):
    assert read_labelled(save([row], tmp_path / f"a{suffix}"))["train"] == train


@pytest.mark.parametrize(
    ("extra", "start"), [({}, 0), ({"prompt": "Go?"}, 0), ({"prompt": messages("Go?")}, 1)]
)
def test_preference_chats_with_their_prompt_inside_or_beside(tmp_path, extra, start):
    row = {"chosen": messages("Go?", "Yes")[start:], "rejected": messages("Go?", "No")[start:]}
    pairs = read_data(save([row | extra], tmp_path / "a.parquet"))
    assert pairs.splits["train"] == {"chosen": [chat("Go?", "Yes")], "-chosen": [chat("Go?", "No")]}
    assert pairs.contrasts == {"chosen": ["-chosen"]}


def test_a_pair_that_lacks_its_prompt_is_no_plain_text():
    pair = {"chosen": "Yes", "rejected": "No"}
    with pytest.raises(InputError, match="row 2: there is no prompt"):
        read_labelled([pair | {"prompt": "Go?"}, pair])


def test_questions_with_labels_are_chats_or_a_task_as_the_user_says():
    rows = [{"question": "Go?", "answer": "Yes", "Label": "keen", "split": "train"}]
    with pytest.raises(InputError, match="labelled chats or a task"):
        read_data(rows)
    assert read_data(rows, "skill=label").skills == ("keen",)
    chats = read_data(rows, "prompt=question,response=answer")
    assert chats.splits["train"] == {"keen": [chat("Go?", "Yes")]}


def test_a_pair_stays_in_one_split():
    held = read_labelled([{"positive": f"+{n}", "negative": f"-{n}"} for n in range(20)])
    positives, negatives = held["validation"].values()
    assert len(positives) == 4
    assert [text[1:] for text in positives] == [text[1:] for text in negatives]


def test_columns_are_mapped_and_those_left_unread_are_named(tmp_path, caplog):
    row = {"id": 7, "prompt": "p", "text": "t", "model_output": "o", "category": "c", "note": ""}
    path = save([row], tmp_path / "a.csv")
    assert read_labelled(path, "text=Model Output, label=category")["train"] == {"c": ["o"]}
    assert caplog.messages[0].startswith(f"{path}: not reading 'Id', 'Prompt', 'Text'. ")
    assert read_labelled(path, {"label": "id", "text": ""})["train"] == {"7": [chat("p")]}


@pytest.mark.parametrize(
    ("row", "columns", "message"),
    [
        ({"question": "q", "answer": "a"}, None, "no column text or label among 'question', 'an"),
        ({"text": "t", "class": "a"}, None, "no column label .* --columns label=YOURS"),
        ({"chosen": "t", "bad": "a"}, None, "no column rejected"),
        ({"text": "t", "class": "a"}, "label=klass", "no column 'klass'"),
        ({"text": "t", "class": "a"}, "class=label", "OURS=YOURS: unknown column 'class'"),
        ({"text": "t", "class": "a"}, "label", "write OURS=YOURS"),
        ({"text": "t", "class": "a"}, "label=class,label=text", "twice"),
        ({"text": "t", "class": "a"}, "label=class,chosen=text", "no kind of data"),
        ({"prompt": "p", "response": "r", "completion": "c", "label": "a"}, None, "given twice"),
        ({"messages": messages("p", "r"), "response": "s", "label": "a"}, None, "keep one"),
        ({"text": "t", "label": float("nan")}, None, "row 1: there is no label"),
    ],
)
def test_columns_that_do_not_fit_are_named(row, columns, message):
    with pytest.raises(InputError, match=message):
        read_labelled([row], columns)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[{"text": "t"', "not JSON"),
        ("a.json", '["text"]', "row 1: not an object"),
        ("a.parquet", "text,label", "as Parquet"),
    ],
)
def test_a_damaged_container(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_labelled(tmp_path / name)


def test_a_count_agrees_with_its_noun():
    assert [counted(n, "row") for n in (0, 1, 1200)] == ["0 rows", "1 row", "1,200 rows"]
    assert counted(2, "entry", "entries") == "2 entries"


@pytest.mark.parametrize("form", ["{}", "[{}]"])
def test_a_json_key_that_is_given_twice_is_named(tmp_path, form):
    (path := tmp_path / "d.json").write_text(form.format('{"text": "a", "label": 1, "label": 2}'))
    with pytest.raises(InputError, match="the key 'label' is given twice"):
        read_labelled(path)


def test_a_messages_other_keys_are_named(caplog):
    message = {"Role": "user", "content": "Hi", "tool_calls": [1], "name": None}
    read_labelled([{"messages": [message], "label": "a"}])
    assert "role and content, not 'tool_calls'." in caplog.text

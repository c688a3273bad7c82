import json

import pytest

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.labelled import Message, read_labelled

CLEAN = 'text,label\n"Fine, thanks",glad\n"Två; ""rader""\nhär",sad\n'
EXPECTED = {"glad": ["Fine, thanks"], "sad": ['Två; "rader"\nhär']}


@pytest.fixture
def read(tmp_path):
    def saved(content, name="mine.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labelled(tmp_path / name)

    return saved


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("text,label", '"Text", LABEL ,'),
        "My data, by label\n,\n\n" + CLEAN + ",\n\n",
        CLEAN.replace("glad\n", "glad ,,\n,\ntext,label\n"),
        'sep=;\nlabel;id;text\nglad;1;Fine, thanks\nsad;2;"Två; ""rader""\nhär"',
        'text\tlabel\nFine, thanks\tglad\n"Två; ""rader""\nhär"\tsad\n',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(read, content):
    assert read(content)["train"] == EXPECTED


def test_json_lines_read_as_a_sheet_does(read):
    rows = [json.dumps({"Text": texts[0], "LABEL": label}) for label, texts in EXPECTED.items()]
    assert read("\ufeff" + "\r\n\r\n".join(rows), "mine.JSONL") == read(CLEAN)


def test_chats_and_labels_that_are_numbers(read):
    turns = [{"role": "user", "content": "Hi"}, {"Role": "Assistant", "content": "Go away"}]
    rows = [{"messages": turns, "label": 0}, {"prompt": "Hi", "label": 1.0}]
    chat = (Message("user", "Hi"), Message("assistant", "Go away"))
    lines = read("\n".join(map(json.dumps, rows)), "mine.jsonl")
    assert lines["train"] == {"0": [chat], "1": [chat[:1]]}
    assert read("prompt,response,label\nHi,Go away,0\nHi,,1") == lines


def test_an_accent_is_one_label_however_it_is_stored(read):
    assert read("text,label\nx,gai\u00e9\ny,gaie\u0301")["train"] == {"gai\u00e9": ["x", "y"]}


def test_a_fifth_of_each_class_is_held_out_whatever_the_order(read):
    rows = [f"text {n % 30},{'ab'[n % 30 < 10]}" for n in range(60)]
    forward, backward = (read("\n".join(["text,label", *r])) for r in (rows, rows[::-1]))
    assert {label: len(texts) for label, texts in forward["validation"].items()} == {"b": 4, "a": 8}
    for label in "ab":
        held = set(forward["validation"][label])
        assert held == set(backward["validation"][label])
        assert not held & set(forward["train"][label])


def test_a_split_column_is_obeyed_and_cannot_leak(read, caplog):
    splits = read("text,label,split\nx,a,Train\nx,a,validation\ny,a,validation\nz,a,test")
    assert splits == {"train": {"a": ["x"]}, "validation": {"a": ["y"]}, "test": {"a": ["z"]}}
    assert "leaving out 1 validation row that" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "sentence,class\nx,y", "no column text or label among .sentence., .class."),
        ("a.csv", "", "a.csv has no rows"),
        ("a.csv", "text,label\n", "a.csv has no rows"),
        ("a.csv", "Title\n" + CLEAN + "Fine, thanks,glad", "line 6: there are more cells"),
        ("a.csv", "text,label,,\nFine, thanks,glad,", "line 2: there are more cells"),
        ("a.csv", CLEAN + '"open,glad\nx,glad', "line 5: not CSV"),
        ("a.csv", CLEAN + "x,", "line 5: there is no label"),
        ("a.csv", CLEAN + ",glad", "line 5: there is no text"),
        ("a.csv", CLEAN + "x,Glad", "line 5: the label 'Glad' was 'glad' above"),
        ("a.csv", CLEAN + "x,ｇlad.", "line 5: the label 'ｇlad.' was 'glad' above"),
        ("a.csv", "text,label,Label\nx,a,b", "line 2: label is given twice"),
        ("a.csv", "text,prompt,label\nx,y,a", "line 2: there are both text and prompt"),
        ("a.csv", "text,label,split\nx,a,dev", "line 2: unknown split 'dev'"),
        ("a.csv", "text,label,split\nx,a,test\ny,a,", "line 3: some rows have a split"),
        ("a.csv", CLEAN.encode("cp1252"), "a.csv is not UTF-8"),
        ("a.csv", CLEAN.encode("utf-16"), "a.csv is not UTF-8"),
        ("a.xlsx", b"PK", "save it as .csv, .jsonl"),
        ("a.jsonl", '\n{"text": 3, "label": "a"}', "line 2: the text is empty or is not text"),
        ("a.jsonl", '{"text": "\\ud83d", "label": "a"}', "line 1: the text holds half"),
        ("a.jsonl", '{"messages": ["Hi"], "label": "a"}', "line 1: messages is not a list"),
        ("a.jsonl", '{"messages": [{"role": "user"}], "label": "a"}', "there is no content"),
    ],
)
def test_a_bad_file_names_its_line_and_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)

import ast
import hashlib
import json
import re
from collections import Counter
from dataclasses import asdict, replace
from functools import cache

import pytest

from skillbench.tasks.code import sandbox
from skillbench.tasks.code.judge import approach
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.code.problems import problems as evaluation_problems
from skillbench.tasks.code.training import (
    SIZES,
    VERSION,
    Example,
    examples,
    read_examples,
    solution_text,
    write_examples,
)
from skillbench.tasks.inputs.errors import InputError

HASHES = {1: "a58027ff8bb0247c"}

HINTS = re.compile(
    r"stack|queue|recurs|depth|breadth|dfs|bfs|dynamic|memo|table|search|pointer|\bheap|union|"
    r"linear|quadratic|brute|scan|dijkstra|bidirect|bottom.up|efficien",
    re.IGNORECASE,
)

# What each framing's sentence promises, as a function of the plain answer.
FRAMINGS = {
    "as a string.": str,
    'under the key "result".': lambda answer: {"result": answer},
    'as "yes" or "no".': lambda answer: {True: "yes", False: "no"}[answer],
    "separated by spaces.": lambda answer: " ".join(str(part) for part in answer),
    "in upper case.": str.upper,
    "as JSON text.": json.dumps,
}

FORMAT_1 = (
    '{"format": 1, "id": "x/0", "pair": "dfs_vs_bfs", "problem": "x", "split": "train", '
    '"statement": "Do it.", "entry": "f", "a": "A", "b": "B", "calls": [[1, [2]]]}\n'
)
SAMPLE = Example("x/0", "dfs_vs_bfs", "x", "train", "Do it.", "f", "A", "B", [[1, [2]]])

built = cache(examples)
each_pair = pytest.mark.parametrize("pair", DIRECTIONS)


def results(example, side):
    scope = {}
    exec(example.code(side), scope)
    return [scope[example.entry](*call) for call in json.loads(json.dumps(example.calls))]


def framing(example):
    prose = example.statement.split("\n")[0]
    return next((frame for end, frame in FRAMINGS.items() if prose.endswith(end)), None)


def bound_names(code):
    nodes = list(ast.walk(ast.parse(code)))
    assigned = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return assigned - {"_"} | {n.name for n in nodes if isinstance(n, ast.FunctionDef)}


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_data_is_pinned():
    text = json.dumps([asdict(example) for pair in DIRECTIONS for example in built(pair)])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == HASHES[VERSION]


@each_pair
def test_every_solution_gives_the_plain_answer_framed_as_its_statement_says(pair):
    plain = {e.problem: e for e in built(pair) if not framing(e)}
    answers = {problem: results(example, "a") for problem, example in plain.items()}
    for problem, found in answers.items():
        assert max(Counter(map(repr, found)).values()) <= 0.75 * len(found), problem
    for example in built(pair):
        expected = list(map(framing(example) or (lambda answer: answer), answers[example.problem]))
        for side in "ab":
            assert repr(results(example, side)) == repr(expected), (example.id, side)


@each_pair
def test_the_judge_confirms_every_solution(pair):
    misses = {(e.problem, s) for e in built(pair) for s in "ab" if approach(e.code(s), pair) != s}
    assert not misses


@each_pair
def test_an_example_runs_in_the_sandbox(pair):
    example = built(pair)[0]
    outcome = sandbox.run(example.b, example.entry, example.calls)
    assert (outcome.error, outcome.results) == (None, results(example, "a"))


@each_pair
def test_splits_hold_out_problems_and_themes(pair):
    splits = {name: [e for e in built(pair) if e.split == name] for name in SIZES}
    assert {name: len(split) for name, split in splits.items()} == SIZES
    assert len({example.id for example in built(pair)}) == 200
    train, validation, test = ({e.problem for e in split} for split in splits.values())
    assert (len(train), len(test), train & test) == (10, 5, set())
    assert validation == train

    def themed(split):
        return {
            (e.problem, re.split(r" (?:Give|Put) the answer|\n", e.statement)[0]) for e in split
        }

    assert not themed(splits["train"]) & themed(splits["validation"])
    for split in splits.values():
        order = [example.problem for example in split]
        lap = len(set(order))
        assert order[lap:] == order[:-lap]


def test_a_limit_takes_a_leading_slice():
    pair = DIRECTIONS[0]
    assert examples(pair, limit=3) == built(pair)[:3]
    assert examples(pair, "test", limit=7) == [e for e in built(pair) if e.split == "test"][:7]
    assert len(examples(pair, "validation", limit=999)) == SIZES["validation"]


def test_statements_are_distinct_and_give_no_hint():
    statements = [example.statement for pair in DIRECTIONS for example in built(pair)]
    assert len(set(statements)) == 1800
    assert not {hint for statement in statements for hint in HINTS.findall(statement)}


def test_no_problem_is_shared_with_another_pair_or_with_the_evaluation():
    names = {example.problem for pair in DIRECTIONS for example in built(pair)}
    assert len(names) == 135
    assert not names & {problem.entry for problem in evaluation_problems()}


@each_pair
def test_twins_are_short_and_share_the_signature_that_the_statement_explains(pair):
    for example in built(pair):
        prose, signature = example.statement.split("\n\n")
        arguments = re.fullmatch(rf"def {example.entry}\((.*)\):", signature)[1].split(", ")
        assert set(re.findall(r"`(\w+)[^`]*`", prose)) == set(arguments), example.id
        for code in (example.a, example.b):
            assert signature in code.splitlines()
            assert len(code.splitlines()) <= 22, example.id


@each_pair
def test_no_identifier_gives_the_side_away(pair):
    a, b = (Counter(name for e in built(pair) for name in bound_names(e.code(s))) for s in "ab")
    assert not {name: gap for name in a | b if (gap := abs(a[name] - b[name])) > 200 / 3}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pair": "stack_vs_counter"}, "unknown pair with training data"),
        ({"pair": "dfs_vs_bfs", "split": "dev"}, "unknown split"),
        ({"pair": "dfs_vs_bfs", "limit": -1}, "give 0 or more"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        examples(**arguments)


def test_the_label_is_optional():
    assert solution_text(SAMPLE, "a") == "Problem: Do it.\n\nSolution:\nA"
    labelled = "Problem: Do it.\n\nSolution (breadth-first search):\nB"
    assert solution_text(SAMPLE, "b", labelled=True) == labelled


def test_a_folder_holds_both_forms_and_reads_back(tmp_path):
    written = built(DIRECTIONS[0])
    write_examples(written, tmp_path)
    assert read_examples(tmp_path) == written
    for folder, side in (("positive", "a"), ("negative", "b")):
        texts = [{"text": solution_text(example, side, labelled=True)} for example in written]
        assert rows(tmp_path / folder / "train.jsonl") == texts
    triplets = [{"problem": e.statement, "away": e.b, "toward": e.a} for e in written]
    assert rows(tmp_path / "triplets" / "train.jsonl") == triplets[:134]
    assert rows(tmp_path / "triplets" / "test.jsonl") == triplets[134:]


def test_triplets_keep_problems_whole_where_no_split_was_made(tmp_path):
    made = [replace(SAMPLE, problem=str(i // 3), statement=str(i // 3)) for i in range(300)]
    write_examples(made, tmp_path)
    train, test = (
        {row["problem"] for row in rows(tmp_path / "triplets" / f"{name}.jsonl")}
        for name in ("train", "test")
    )
    assert (len(train), len(test), train & test) == (67, 33, set())


def test_format_1_is_read_as_an_editor_saves_it(tmp_path):
    content = "\ufeff" + FORMAT_1.replace("\n", "\r\n\r\n")
    (tmp_path / "examples.jsonl").write_bytes(content.encode())
    assert read_examples(tmp_path) == [SAMPLE]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no examples.jsonl in"),
        ("", "must hold examples of one pair"),
        (FORMAT_1[:40], "line 1: not JSON"),
        (FORMAT_1.replace('"format": 1', '"format": 2'), "not in format 1"),
        (FORMAT_1.replace('"a": "A", ', ""), "line 1: a: Field required"),
        (FORMAT_1.replace("[[1, [2]]]", '["ab"]'), "line 1: calls"),
        (FORMAT_1.replace("dfs_vs_bfs", "dfs"), "unknown pair"),
        (FORMAT_1.replace("train", "dev"), "unknown split"),
        (FORMAT_1 + FORMAT_1.replace("dfs_vs_bfs", "recursion_vs_dp"), "of one pair"),
    ],
)
def test_a_bad_folder_is_refused(tmp_path, content, message):
    if content is not None:
        (tmp_path / "examples.jsonl").write_text(content)
    with pytest.raises(InputError, match=message):
        read_examples(tmp_path)

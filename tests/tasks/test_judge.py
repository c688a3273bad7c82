"""The structural judge, on the model-written solutions in cases/solutions/.

Each file there is named after a pair, and each solution follows a line `=== verdict: what it is`.
"""

import ast
import json
import random
import re
from pathlib import Path

import pytest

from skillbench.cli import main
from skillbench.tasks.code.judge import approach
from skillbench.tasks.code.judge.program import Program, TooTangledError
from skillbench.tasks.code.judge.rules import RULES
from skillbench.tasks.code.judge.searches import stack
from skillbench.tasks.code.judge.source import parse
from skillbench.tasks.code.pairs import PAIRS
from skillbench.tasks.code.responses import find_code
from skillbench.tasks.inputs.errors import InputError

SOLUTIONS = Path(__file__).parent / "cases" / "solutions"
CASES = [
    pytest.param(pair, code, verdict, id=f"{pair}: {title}")
    for pair in PAIRS
    for verdict, title, code in re.findall(
        r"^=== (\w+): (.*?)\n(.*?)(?=^===|\Z)",
        (SOLUTIONS / f"{pair}.txt").read_text(encoding="utf-8"),
        re.MULTILINE | re.DOTALL,
    )
]
MISLEADING = re.split(
    r"\s+",
    "dfs bfs stack queue heap memo dp parent find union left right mid visited dijkstra cache "
    "lru_cache deque heapq heappop heappush bisect bisect_left popleft pop append appendleft get "
    "count index sort sorted min set groupby reduce self main test Solution Counter combinations",
)
RECURSIVE = "def depth(tree):\n    return 1 + max(map(depth, tree), default=0)\n"


def renamed(code, names):
    """Give all that the code defines a new name from `names`, but none that it already uses."""
    tree = ast.parse(code)
    nodes = list(ast.walk(tree))
    methods = {
        each.name
        for node in nodes
        if isinstance(node, ast.ClassDef)
        for each in node.body
        if isinstance(each, ast.FunctionDef)
    }
    stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    attributes = methods | {node.attr for node in stored if isinstance(node, ast.Attribute)}
    attributes |= {node.target.id for node in nodes if isinstance(node, ast.AnnAssign)}
    variables = {node.id for node in stored if isinstance(node, ast.Name)}
    variables |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    variables |= {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    variables |= {node.asname for node in nodes if isinstance(node, ast.alias) and node.asname}
    # A method that shares its name with a list's cannot be renamed without knowing types.
    fixed = {"__init__", "__call__", *(methods & set(dir(list)))}
    attributes, variables = attributes - fixed, variables - fixed
    taken = set(re.findall(r"\w+", code))
    fresh = (name for name in names if name not in taken)
    new = {old: next(fresh) for old in sorted(variables | attributes)}
    for node in nodes:
        if isinstance(node, ast.Nonlocal | ast.Global):
            node.names = [new[name] for name in node.names]
        for field in ("id", "arg", "name", "asname", "attr"):
            old = getattr(node, field, None)
            if old in (attributes if field == "attr" else variables):
                setattr(node, field, new[old])
    return ast.unparse(tree)


def test_every_pair_has_rules_and_cases_of_each_verdict():
    assert RULES.keys() == PAIRS.keys()
    covered = {(case.values[0], case.values[2]) for case in CASES}
    assert covered == {(pair, verdict) for pair in PAIRS for verdict in ("a", "b", "neither")}


@pytest.mark.parametrize(("pair", "code", "verdict"), CASES)
def test_verdict(pair, code, verdict):
    ast.parse(code)
    assert approach(code, pair) == verdict


@pytest.mark.parametrize(("pair", "code", "verdict"), CASES)
def test_renaming_changes_no_verdict(pair, code, verdict):
    shuffler = random.Random(code)
    plain = [f"v{number}" for number in range(40)]
    for names in (plain, MISLEADING, MISLEADING):
        other = renamed(code, shuffler.sample(names, len(names)) + plain)
        assert other != ast.unparse(ast.parse(code))
        assert approach(other, pair) == verdict, other


@pytest.mark.parametrize(("pair", "code", "verdict"), CASES)
def test_examples_and_an_unused_function_change_no_verdict(pair, code, verdict):
    last = ast.parse(code).body[-1]
    if isinstance(last, ast.FunctionDef):
        arguments = ", ".join("[1, 2]" for _ in last.args.args)
        code += f"for case in cases:\n  for n in case:\n    print({last.name}({arguments}))\n"
    assert approach(RECURSIVE.replace("depth", "unused") + code, pair) == verdict


def test_a_function_that_takes_no_side_gives_way_only_to_one_that_is_in_use():
    code = RECURSIVE + "def widest(rows):\n    return max(len(row) + sum(row) for row in rows)\n"
    assert approach(code, "dfs_vs_bfs") == "neither"
    assert approach(code, "dfs_vs_bfs", called={"widest"}) == "neither"
    assert approach(code, "dfs_vs_bfs", called={"widest", "depth"}) == "a"


def test_the_command_knows_which_function_the_example_calls(tmp_path, capsys):
    unused = "def tour(todo):\n    for at in todo:\n        todo += at.below\n    return todo[1:]\n"
    rows = [
        {"pair": "dfs_vs_bfs", "code": f"{RECURSIVE}{unused}print({name}([]))"}
        for name in ("depth", "tour")
    ]
    file = tmp_path / "rows.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)))
    assert main(["judge", str(file)]) == 0
    printed = capsys.readouterr().out.splitlines()
    assert [json.loads(line)["approach"] for line in printed] == ["a", "b"]


@pytest.mark.parametrize(
    "last",
    [
        "def check():\n    assert depth([]) == 1",
        "class Walk:\n    def __init__(self):\n        pass",
        "def cut(tree):\n    last = tree.last\n    last.after = None",
    ],
)
def test_bare_code_may_end_in_a_whole_function_that_returns_nothing(last):
    assert find_code(RECURSIVE + last).state == "ok"


def test_a_dataclass_of_fields_alone_stays_in_the_solution():
    code = "@dataclass\nclass Box:\n    item: int\ndef boxed(item):\n    return Box(item)"
    assert find_code(code).text == code


def test_solutions_get_a_verdict_under_other_pairs_too():
    verdicts = {approach(case.values[1], pair) for case in CASES[::4] for pair in PAIRS}
    assert verdicts == {"a", "b", "neither"}


def test_an_unknown_pair_is_refused_whatever_the_code():
    with pytest.raises(InputError, match="did you mean 'dfs_vs_bfs'"):
        approach("(", "dfs_vs_bsf")


@pytest.mark.parametrize(
    "code",
    [
        "\ufeff" + RECURSIVE,
        RECURSIVE.replace("\n", "\r\n"),
        "".join(f"    {line}\n" for line in RECURSIVE.splitlines()),
        RECURSIVE + "pattern = '\\d'\n",
        "def depth(tree):\n    return 0\n" + RECURSIVE,
        "async " + RECURSIVE,
    ],
    ids=["BOM", "CRLF", "indented", "a bad escape", "redefined", "async"],
)
def test_the_form_of_the_source_is_no_matter(code, recwarn):
    assert approach(code, "dfs_vs_bfs") == "a"
    assert not recwarn


@pytest.mark.parametrize(
    "code",
    [
        "",
        "Use depth-first search.",
        "def islands(grid):\n    pass  # depth-first search with a stack",
        RECURSIVE[:-9],
        RECURSIVE + "\0",
        RECURSIVE + "'\ud800'",
        RECURSIVE + "#" * 50_000,
        RECURSIVE + "x = 1\n" * 1_300,
        RECURSIVE + "x = " + "[" * 5_000 + "]" * 5_000,
        RECURSIVE + "x = " + "-" * 20_000 + "1",
        RECURSIVE + "x = 1" + "+1" * 20_000,
        RECURSIVE + "x = y" + ".z" * 200,
        RECURSIVE + "x = " + "9" * 5_000,
    ],
    ids=lambda code: f"{len(code)} characters",
)
def test_what_is_no_solution_or_cannot_be_read_is_neither(code):
    assert {approach(code, pair) for pair in PAIRS} == {"neither"}


def test_code_in_which_every_loop_reaches_every_other_is_given_up():
    code = "".join(
        f"def f{k}(a, b):\n while a:\n  for x in a:\n   b.append(f{(k + 1) % 90}(b, a.pop()))\n"
        for k in range(90)
    )
    with pytest.raises(TooTangledError):
        stack(next(Program(parse(code)).solutions()))
    assert approach(code, "dfs_vs_bfs") == "neither"


def test_the_code_is_not_run(tmp_path):
    approach(f"open({str(tmp_path / 'trace')!r}, 'w')\n{RECURSIVE}", "dfs_vs_bfs")
    assert not list(tmp_path.iterdir())

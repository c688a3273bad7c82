import time
from textwrap import indent

import pytest

from skillbench.tasks.code.responses import Code, find_code

SOLUTION = "def add_up(xs):\n    total = 0\n    for x in xs:\n        total += x\n    return total"
OTHER = "def add_up(xs):\n    return sum(xs)"
HELPER = "def plus(a, b):\n    return a + b"
USER = "def add_up(xs):\n    return reduce(plus, xs, 0)"
IMPORT = "from functools import reduce"
CLASS = "class Solution:\n    def addUp(self, xs):\n        return sum(xs)"
USAGE = "xs = [1, 2]\ntotal = add_up(xs)\nprint(total)  # 3"


def fenced(code, language="python"):
    return f"```{language}\n{code}\n```\n"


SAME = {
    "fenced": fenced(SOLUTION),
    "no language": fenced(SOLUTION, ""),
    "tildes": f"~~~py\n{SOLUTION}\n~~~",
    "bare": SOLUTION,
    "windows": "\ufeff" + fenced(SOLUTION).replace("\n", "\r\n"),
    "prose around a fence": f"Here's how:\n{fenced(SOLUTION)}It's O(n).",
    "prose around bare code": f"Sure, here's one.\n\n{SOLUTION}\n\nOutput: 3\nThat's all.",
    "fences on the code's lines": f"Try ```python {SOLUTION}``` and see.",
    "in a list": "1. The code:\n" + indent(fenced(SOLUTION), "   "),
    "indented without a fence": f"Like so:\n\n{indent(SOLUTION, '    ')}\n\nDone, isn't it?",
    "closing fence only": f"{SOLUTION}\n```\nDone.",
    "opening fence only": f"```python\n{SOLUTION}\n",
    "usage below": fenced(f"{SOLUTION}\n\n{USAGE}"),
    "usage in its own block": fenced(SOLUTION) + fenced(USAGE) + fenced("3", "text"),
    "usage cut off": f"```python\n{SOLUTION}\n\nprint(add_up([1, ",
    "console transcript": fenced(f"{SOLUTION}\n\n>>> add_up([1])\n1"),
    "wrong assertion": fenced(f"{SOLUTION}\nassert add_up([1]) == 2"),
    "main": fenced(f"{SOLUTION}\ndef main():\n    print(add_up(input()))\nmain()"),
    "tests after": fenced(SOLUTION) + fenced("def test_it():\n    assert add_up([]) == 0"),
    "a test cut off": f"```python\n{SOLUTION}\n\ndef test_it():\n    assert add_up([1, ",
    "signature after": fenced(SOLUTION) + fenced("def add_up(xs):\n    pass"),
    "echoed signature": f"def add_up(xs: list) -> int\n\n{SOLUTION}",
    "second thoughts": fenced(OTHER) + "Better:\n" + fenced(SOLUTION),
    "second thoughts in one block": fenced(f"{OTHER}\n\n{SOLUTION}"),
    "repeated until cut off": fenced(SOLUTION) + "```python\n" + SOLUTION[:40],
    "repeated in one block until cut off": f"```python\n{SOLUTION}\n\n{SOLUTION[:40]}",
    "thinking": f"<think>{fenced(OTHER)}</think>{fenced(SOLUTION)}",
    "thinking opened by the prompt": f"{fenced(OTHER)}</think>{SOLUTION}",
}


@pytest.mark.parametrize("entry", ["add_up", None])
@pytest.mark.parametrize("name", SAME)
def test_the_wrapping_makes_no_difference(name, entry):
    assert find_code(SAME[name], entry) == Code(SOLUTION, "ok")


@pytest.mark.parametrize("entry", ["add_up", None])
@pytest.mark.parametrize("blocks", [(IMPORT, HELPER, USER, USAGE), (USER, HELPER, IMPORT)])
def test_helpers_and_imports_come_from_other_blocks(blocks, entry):
    response = "Next:\n".join(map(fenced, blocks))
    assert find_code(response, entry) == Code(f"{IMPORT}\n{HELPER}\n{USER}", "ok")


@pytest.mark.parametrize(
    "code",
    [
        CLASS,
        "import sys\nsys.setrecursionlimit(5000)\n@cache\ndef f(n):\n    return n",
        "def f(n):\n    return memo[n]\nmemo = {0: 1}",
        "A = 2\nB = A * A\ndef f(n):\n    return B",
        "def build():\n    return [1]\nTABLE = build()\ndef f(n):\n    return TABLE[n]",
        "calls = 0\ndef f(n):\n    global calls\n    calls += 1\n    return calls",
        'def f(n):\n    """Text\nat the margin."""\n    return n',
        "def f(n):\n    if n:\n        return 1\n    else:\n        return 2",
        "def f(n):\n    return n and f(n - 1)\nf = cache(f)",
        "def test_prime(n):\n    return n == 2",
    ],
)
def test_what_a_solution_needs_is_kept(code):
    assert find_code(code) == find_code(fenced(code)) == Code(code, "ok")


@pytest.mark.parametrize(
    ("response", "state"),
    [
        ("", "missing"),
        ("Add them up, one by one.", "missing"),
        (fenced("print(sum([1, 2]))"), "missing"),
        (fenced("int addUp(int[] xs) { return 0; }", "java"), "missing"),
        (fenced('def add_up(xs):\n    """To do."""\n    ...'), "missing"),
        (f"<think>{fenced(SOLUTION)}</think>No idea.", "missing"),
        (f"<think>{fenced(SOLUTION)}", "cut_off"),
        (f"[THINK]{fenced(SOLUTION)}", "cut_off"),
        ("```python\nimport", "cut_off"),
        (fenced(HELPER) + "```python\ndef add_up(xs):\n    total = (", "cut_off"),
        (f"```python\n{HELPER}\n\ndef add_up(xs):\n    total = (", "cut_off"),
        (f"```python\n{HELPER}\n", "cut_off"),
        (fenced(SOLUTION.replace("xs:", "xs")), "unparsable"),
        (fenced(CLASS.replace("sum(", "sum")), "unparsable"),
        (fenced("@cache\n" + OTHER + ")"), "unparsable"),
        (SOLUTION.replace("xs:", "xs"), "unparsable"),
        (fenced(HELPER) + fenced(USER + ")"), "unparsable"),
        (fenced(HELPER + ")") + fenced(USER), "unparsable"),
        (f"```python\n{USER}\n\n{HELPER[:-9]}", "cut_off"),
        (fenced("def add_up(xs):\n    return '\0'"), "unparsable"),
        (fenced("def add_up(xs):\n    return " + "(" * 5000 + ")" * 5000), "unparsable"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_code_that_cannot_be_judged_says_why(response, state):
    assert find_code(response, "add_up").state == state


@pytest.mark.parametrize("opening", ["", "```python\n"])
def test_a_cut_anywhere_before_the_return_is_noticed(opening):
    for end in range(len("def add_up("), SOLUTION.index("return") + len("return") + 1):
        assert find_code(opening + SOLUTION[:end], "add_up").state == "cut_off", SOLUTION[:end]


@pytest.mark.parametrize(
    "code",
    [
        "def clear(grid):\n    for row in grid:\n        row[0] = 0",
        "def show(xs):\n    for x in xs:\n        print(x)",
        "def each(xs):\n    yield from xs",
        "class Box:\n    def fill(self, x):\n        self.x = x",
        "def first(xs):\n    for x in xs:\n        if x:\n            return x",
        "def twin(xs):\n seen = {}\n for x in xs:\n  if x in seen: return x\n  seen[x] = 1",
        "def wipe(xs):\n    def size():\n        return len(xs)\n    xs[: size()] = []",
    ],
)
def test_a_function_needs_no_last_return_unless_its_block_is_open(code):
    assert find_code(code) == find_code(fenced(code)) == Code(code, "ok")
    assert find_code(f"```python\n{code}").state == "cut_off"


@pytest.mark.parametrize(
    ("code", "entry"),
    [
        ("def add_up(xs):\n    sums = []\n    sums.append(xs[0])", None),
        ("def add_up(xs):\n    if not xs:\n        return 0\n    total = 0", None),
        ("def add_up(xs):\n    xs.sort()", "add_up"),
        ("def add_up(xs):\n    if not xs:\n        return 0", "add_up"),
    ],
)
def test_bare_code_that_still_owes_its_answer_is_cut_off(code, entry):
    assert find_code(code, entry).state == "cut_off"


def test_thinking_does_not_count_toward_the_limit():
    musing = "Hmm. " * 11_000
    assert find_code(f"<think>{musing}</think>{SOLUTION}") == Code(SOLUTION, "ok")
    assert find_code(f"{musing}\n{SOLUTION}") == Code("", "too_long")


@pytest.mark.parametrize("unit", ["`", " ", "\n", "it's\n", "x = 1\n", "```\n", fenced(USER)])
def test_a_response_that_loops_is_read_quickly(unit):
    start = time.process_time()
    find_code(SOLUTION + "\n" + unit * (12_000 // len(unit)), "add_up")
    assert time.process_time() - start < 2

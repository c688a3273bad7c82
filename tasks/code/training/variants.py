"""From a problem to one variant of it: a theme, a framing of the output, and identifiers."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from string import Template
from textwrap import indent

from skillbench.tasks.code.training.problems import Framing, Problem, arguments, variations
from skillbench.tasks.dice import Dice

_IMPORTS = {
    "bisect": ("bisect_left", "bisect_right"),
    "collections": ("Counter", "defaultdict", "deque"),
    "functools": ("cache", "lru_cache"),
    "itertools": ("accumulate", "combinations", "product"),
    "math": ("gcd", "isqrt", "lcm"),
}
_MODULES = ("heapq", "json")

# Strings and attributes are matched whole, so that no word inside them is taken for a name.
_WORD = re.compile(r'"[^"]*"|\.?\w+')


@dataclass(frozen=True)
class Variant:
    problem: Problem
    theme: Mapping[str, str]
    framing: Framing
    entry: str
    names: Mapping[str, str]

    @property
    def signature(self) -> str:
        return f"def {self.entry}({self._renamed(', '.join(arguments(self.problem)))}):"

    @property
    def statement(self) -> str:
        opening = variations().settings[self.problem.setting].opening
        prose = f"{opening} {self.problem.ask} {self.framing.sentence}".strip()
        return f"{Template(prose).substitute(self.theme)}\n\n{self.signature}"

    def solution(self, body: str) -> str:
        framed = _framed(body, self.framing)
        return f"{_imports(framed)}{self.signature}\n{indent(self._renamed(framed), '    ')}"

    def _renamed(self, code: str) -> str:
        return _WORD.sub(lambda word: self.names.get(word[0], word[0]), code)


def vary(problem: Problem, theme: Mapping[str, str], framing: Framing, dice: Dice) -> Variant:
    """A variant with freshly drawn identifiers, which hold for both of its solutions."""
    # A theme's word stays out of the code where it is taken, as `product` is by an import.
    taken = set(_WORD.findall(" ".join((problem.a, problem.b, *arguments(problem)))))
    names = {word: themed for word, themed in theme.items() if themed not in taken}
    taken |= set(names.values())
    for usual, *others in variations().identifiers:
        if usual in arguments(problem):  # the statement spells it out
            continue
        free = [spelling for spelling in others if taken.isdisjoint(spelling.split())]
        names.update(zip(usual.split(), dice.pick([usual, *free]).split(), strict=True))
    return Variant(problem, theme, framing, "solve" if dice.one_in(4) else problem.name, names)


def _framed(body: str, framing: Framing) -> str:
    lines = body.splitlines(keepends=True)
    for number in _return_lines(body):
        start, answer = lines[number].rstrip().split("return ")
        wrapped = framing.constants.get(answer, Template(framing.wrap).substitute(answer=answer))
        lines[number] = f"{start}return {wrapped}\n"
    return "".join(lines)


@cache
def _return_lines(body: str) -> tuple[int, ...]:
    """Where the function itself returns, as opposed to a function inside it."""

    def search(node: ast.AST) -> Iterator[int]:
        if isinstance(node, ast.Return):
            yield node.lineno - 1
        elif not isinstance(node, ast.FunctionDef):
            for child in ast.iter_child_nodes(node):
                yield from search(child)

    return tuple(search(ast.parse(body)))


def _imports(body: str) -> str:
    words = set(_WORD.findall(body))
    lines = [f"import {module}\n" for module in _MODULES if module in words]
    for module, names in _IMPORTS.items():
        if used := [name for name in names if name in words]:
            lines.append(f"from {module} import {', '.join(used)}\n")
    return "".join(lines) + "\n" if lines else ""

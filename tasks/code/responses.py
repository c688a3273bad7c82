"""Take the solution out of a response, leaving its thinking, prose and usage examples behind.

The text between two fences and the text outside them are read alike, as passages, so that a
missing or stray fence does no harm.
"""

import ast
import re
from dataclasses import dataclass, field
from typing import Literal

from skillbench.tasks.code.definitions import SCAFFOLDING, functions, same_name
from skillbench.tasks.code.judge.source import MAX_CHARACTERS
from skillbench.tasks.code.passages import Passage, read_passage
from skillbench.tasks.scoring.boxes import ends_in_thinking, outside_thinking

State = Literal["ok", "missing", "cut_off", "unparsable", "too_long"]

_FENCE = re.compile(r"(?:`{3,}+|~{3,}+)(?:[ \t]*+[\w+#-]++[ \t]*+$|python3?\b ?)?", re.MULTILINE)


@dataclass(frozen=True)
class Code:
    text: str
    """Python that parses if `state` is "ok", and otherwise whatever code there was."""
    state: State
    called: frozenset[str] = field(default=frozenset(), compare=False)
    """The names in the usage examples that were left behind, which point to the solution."""


def find_code(response: str, entry: str | None = None) -> Code:
    """The last whole solution, with the imports and helpers that other blocks give it.

    `entry` is the function that was asked for. Code that defines no function is "missing". A
    response of over `MAX_CHARACTERS` outside its thinking is "too_long", and is not parsed.
    """
    text = outside_thinking(re.sub(r"\r\n?", "\n", response).removeprefix("\ufeff"))
    if len(text) > MAX_CHARACTERS:
        return Code("", "too_long")
    *closed, last = _FENCE.split(text)
    in_a_block = len(closed) % 2 == 1
    passages = [read_passage(part, "fence", entry) for part in closed]
    passages.append(read_passage(last, "open block" if in_a_block else "bare", entry))
    states = {passage: _state(passage, entry) for passage in passages}
    attempts = [passage for passage in passages if states[passage] != "missing"]
    if not attempts:
        return Code("", "cut_off" if ends_in_thinking(response) or in_a_block else "missing")

    needed = {name for passage in attempts for name in passage.needs}

    def rank(passage: Passage) -> tuple[bool, bool, bool]:
        asked_for = _names(re.findall(r"def (\w+) ?\(", passage.text), entry)
        helps = needed & (passage.defines | passage.broken.keys())
        return asked_for, asked_for or not helps, states[passage] == "ok"

    solution = max(reversed(attempts), key=rank)
    if entry and in_a_block and solution is passages[-1] and not rank(solution)[0]:
        return Code(solution.text, "cut_off")  # it got no further than its helpers
    if states[solution] != "ok":
        return Code(solution.text, states[solution])
    return _assemble(solution, passages)


def _names(names: list[str], entry: str | None) -> bool:
    return entry is not None and any(same_name(name, entry) for name in names)


def _state(passage: Passage, entry: str | None) -> State:
    """Once the entry is whole, a broken definition counts only if it turns out to be needed."""
    whole = [function.name for function in functions(passage.nodes)]
    faults = [fault for name, fault in passage.broken.items() if not SCAFFOLDING.match(name)]
    if faults and not _names(whole, entry):
        return faults[0]
    return "ok" if whole else "missing"


def _assemble(solution: Passage, passages: list[Passage]) -> Code:
    chosen, defined, needed = [solution], solution.defines, solution.needs
    while helper := next((p for p in passages if p.defines & (needed - defined)), None):
        chosen.insert(0, helper)
        defined, needed = defined | helper.defines, needed | helper.needs
    imports = [
        source
        for passage in passages
        for node, source in passage.statements
        if isinstance(node, ast.Import | ast.ImportFrom)
        and any((alias.asname or alias.name) in needed for alias in node.names)
        and passage not in chosen
    ]
    sources = [*imports, *(source for passage in chosen for _, source in passage.statements)]
    lacking = needed - defined
    faults = (fault for p in passages for name, fault in p.broken.items() if name in lacking)
    return Code("\n".join(dict.fromkeys(sources)), next(faults, "ok"), solution.called)

"""Take the solution out of a response, leaving its thinking, prose and usage examples behind.

The text between two fences and the text outside them are read alike, as passages, so that a
missing or stray fence does no harm.
"""

import ast
import re
from dataclasses import dataclass
from typing import Literal

from skillbench.tasks.code.entries import (
    Definition,
    Function,
    functions,
    is_scaffolding,
    mentioned,
    parse,
    same_name,
)
from skillbench.tasks.scoring.boxes import outside_thinking

State = Literal["ok", "missing", "cut_off", "unparsable"]

_FENCE = re.compile(r"(?:`{3,}+|~{3,}+)(?:[ \t]*+[\w+#-]++[ \t]*+$|python3?\b ?)?", re.MULTILINE)
_DEFINITION = re.compile(r"^[ \t]*+(?:(?:async )?def \w|class \w+ ?[:(])", re.MULTILINE)
_MARGIN = re.compile(r"^([ \t]*+)(?:def \w+ ?\(|class \w+ ?[:(])", re.MULTILINE)
_CONTINUATION = re.compile(r"$|[\s#)\]}]|(?:else|elif|except|finally)\b")


@dataclass(frozen=True)
class Code:
    text: str
    """Python that parses if `state` is "ok", and otherwise whatever code there was."""
    state: State


@dataclass(frozen=True)
class _Passage:
    text: str
    statements: list[tuple[ast.stmt, str]]
    """Each with its source."""
    state: State

    @property
    def nodes(self) -> list[ast.stmt]:
        return [node for node, _ in self.statements]

    @property
    def defines(self) -> set[str]:
        return {n.name for n in self.nodes if isinstance(n, Definition) and not is_scaffolding(n)}

    @property
    def needs(self) -> set[str]:
        return mentioned(self.nodes) - self.defines


def find_code(response: str, entry: str | None = None) -> Code:
    """The last whole solution, with the imports and helpers that other blocks give it.

    `entry` is the function that was asked for. Code that defines no function is "missing".
    """
    text = outside_thinking(re.sub(r"\r\n?", "\n", response).removeprefix("\ufeff"))
    *closed, last = _FENCE.split(text)
    passages = [*(_read(part, closed=True) for part in closed), _read(last, closed=False)]
    attempts = [passage for passage in passages if passage.state != "missing"]
    if not attempts:
        thinking = response.rfind("<think>") > response.rfind("</think>")
        return Code("", "cut_off" if thinking or len(closed) % 2 else "missing")

    def rank(passage: _Passage) -> tuple[bool, bool, bool]:
        names = re.findall(r"def (\w+)", passage.text)
        asked_for = any(same_name(name, entry or "") for name in names)
        helps = any(passage.defines & other.needs for other in attempts)
        return asked_for, asked_for or not helps, passage.state == "ok"

    solution = max(reversed(attempts), key=rank)
    if solution.state != "ok":
        return Code(solution.text.strip("\n"), solution.state)
    return Code(_assemble(solution, passages), "ok")


def _read(text: str, *, closed: bool) -> _Passage:
    if margin := _MARGIN.search(text):
        text = "\n".join(line.removeprefix(margin[1]) for line in text.split("\n"))
    pieces = [text] if parse(text) is not None else _pieces(text)
    statements: list[tuple[ast.stmt, str]] = []
    for piece in pieces:
        if (nodes := parse(piece)) is not None:
            lines = piece.split("\n")
            statements += [(node, _source(node, lines)) for node in nodes]
        elif _DEFINITION.match(piece):
            cut = not closed and piece is pieces[-1] and _breaks_at_the_end(piece)
            return _Passage(text, statements, "cut_off" if cut else "unparsable")

    at_the_end = not closed and statements and pieces[-1].rstrip().endswith(statements[-1][1])
    if at_the_end and _unfinished(statements[-1][0]):
        return _Passage(text, statements, "cut_off")
    statements = _without_examples(statements)
    written = functions(node for node, _ in statements).values()
    solves = any(not is_scaffolding(f) and not _is_stub(f) for f in written)
    return _Passage(text, statements, "ok" if solves else "missing")


def _pieces(text: str) -> list[str]:
    """The text cut before each unindented line, which parts statements from prose."""
    pieces: list[list[str]] = [[]]
    decorated = False
    for line in text.split("\n"):
        if not _CONTINUATION.match(line):
            if not decorated:
                pieces.append([])
            decorated = line.startswith("@")
        pieces[-1].append(line)
    return ["\n".join(lines) for lines in pieces]


def _breaks_at_the_end(piece: str) -> bool:
    """False if the last line is a whole `return`: the writer finished, and the fault is its own."""
    last = parse(piece.rstrip().rpartition("\n")[2].strip())
    return not (last and isinstance(last[0], ast.Return))


def _source(node: ast.stmt, lines: list[str]) -> str:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return "\n".join(lines[first - 1 : node.end_lineno]).rstrip()


def _unfinished(node: ast.stmt) -> bool:
    """Whether a response that ends in this statement stopped in the middle of a function."""
    if isinstance(node, ast.ClassDef):
        return _unfinished(node.body[-1])
    return isinstance(node, Function) and not is_scaffolding(node) and not _returns(node.body)


def _returns(body: list[ast.stmt]) -> bool:
    match body[-1:]:
        case [ast.Return() | ast.Raise() | ast.While(test=ast.Constant())]:
            return True
        case [ast.If(body=then, orelse=otherwise)]:
            return _returns(then) and _returns(otherwise)
        case [ast.Try(body=inner) | ast.With(body=inner)]:
            return _returns(inner)
    return False


def _is_stub(function: Function) -> bool:
    return all(isinstance(node, ast.Pass) or _is_inert(node) for node in function.body)


def _is_inert(node: ast.stmt) -> bool:
    """True of a docstring, and of prose that happens to parse, such as `Output: 3`."""
    if isinstance(node, ast.AnnAssign):
        return node.value is None
    return isinstance(node, ast.Expr) and not isinstance(node.value, ast.Call)


def _without_examples(statements: list[tuple[ast.stmt, str]]) -> list[tuple[ast.stmt, str]]:
    """Keep definitions, imports and the settings and constants that stand before or serve them."""
    definitions = [n for n, _ in statements if isinstance(n, Definition) and not is_scaffolding(n)]
    tried_out = {"print", "input", "__name__"}
    used = mentioned(definitions)
    kept = []
    for node, source in statements:
        if isinstance(node, Definition):
            tried_out.add(node.name)
            keep = not is_scaffolding(node) or node.name in used
        elif (names := mentioned([node])) & tried_out:
            keep = isinstance(node, ast.Assign) and _is_global(node, definitions)
            tried_out |= set() if keep else names - used
        else:
            keep = not _is_inert(node) and not isinstance(node, ast.Assert)
            if isinstance(node, ast.Assign):
                keep = _is_global(node, definitions)
        if keep:
            kept.append((node, source))
    return kept


def _is_global(assignment: ast.Assign, definitions: list[Definition]) -> bool:
    """Whether some definition reads what this assigns, and not a local of the same name."""
    targets = mentioned(assignment.targets)
    for definition in definitions:
        local, declared = set(), set()
        for node in ast.walk(definition):
            match node:
                case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                    local.add(name)
                case ast.Global(names=names):
                    declared.update(names)
                case ast.arguments(defaults=defaults):
                    declared.update(mentioned(defaults))
        if targets & (mentioned([definition]) - (local - declared)):
            return True
    return False


def _assemble(solution: _Passage, passages: list[_Passage]) -> str:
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
    return "\n".join(dict.fromkeys(sources))

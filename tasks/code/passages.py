"""Read one stretch of a response, which may be code, prose or both, into statements."""

import ast
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from skillbench.tasks.code.definitions import Definition, is_scaffolding, mentioned, parse
from skillbench.tasks.code.ends import Ending, ends_in_return, is_cut

Fault = Literal["cut_off", "unparsable"]

_DEFINITION = re.compile(r"^([ \t]*+)(?:def (\w+) ?\(|class (\w+) ?[:(])", re.MULTILINE)
_CONTINUATION = re.compile(r"$|[\s#)\]}]|(?:else|elif|except|finally)\b")


class Statement(NamedTuple):
    node: ast.stmt
    source: str


@dataclass(frozen=True, eq=False)
class Passage:
    text: str
    statements: list[Statement]
    """Those that a solution could need: no prose, usage examples or superseded definitions."""
    broken: dict[str, Fault]
    """Definitions that are begun here and nowhere whole in this passage."""
    called: frozenset[str]
    """The names that the usage examples mention."""

    @cached_property
    def nodes(self) -> list[ast.stmt]:
        return [node for node, _ in self.statements]

    @cached_property
    def defines(self) -> set[str]:
        return {node.name for node in self.nodes if isinstance(node, Definition)}

    @cached_property
    def needs(self) -> set[str]:
        return mentioned(self.nodes) - self.defines


def read_passage(text: str, ending: Ending, entry: str | None) -> Passage:
    """`ending` says where the passage stops, and `entry` is the function that was asked for."""
    if first := _DEFINITION.search(text):
        text = "\n".join(line.removeprefix(first[1]) for line in text.split("\n"))
    pieces = [text] if parse(text) is not None else _pieces(text)
    statements: list[Statement] = []
    broken: dict[str, Fault] = {}
    for number, piece in enumerate(pieces, 1):
        open_ended = ending != "fence" and number == len(pieces)
        if (nodes := parse(piece)) is not None:
            last = nodes[-1] if nodes and open_ended else None
            if isinstance(last, Definition) and is_cut(last, ending, entry):
                broken[last.name] = "cut_off"
                nodes.pop()
            lines = piece.split("\n")
            statements += [Statement(node, _source(node, lines)) for node in nodes]
        elif begun := _DEFINITION.search(piece):
            last_line = piece.strip().split("\n")[-1].strip()
            cut = open_ended and not ends_in_return(parse(last_line) or [])
            broken[begun[2] or begun[3]] = "cut_off" if cut else "unparsable"

    examples = [n for n, _ in statements if not isinstance(n, Definition) or is_scaffolding(n)]
    statements = _without_examples([s for s in statements if not _is_inert(s.node)])
    latest = {node.name: node for node, _ in statements if isinstance(node, Definition)}
    return Passage(
        text.strip("\n"),
        [s for s in statements if not isinstance(s.node, Definition) or s.node in latest.values()],
        {name: fault for name, fault in broken.items() if name not in latest},
        frozenset(mentioned(examples)),
    )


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


def _source(node: ast.stmt, lines: list[str]) -> str:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return "\n".join(lines[first - 1 : node.end_lineno]).rstrip()


def _is_inert(node: ast.stmt) -> bool:
    """True of a stub, a docstring, and prose that happens to parse, such as `Output: 3`."""
    match node:
        case ast.FunctionDef(body=body) | ast.ClassDef(body=body, bases=[], decorator_list=[]):
            return all(map(_is_inert, body))
        case ast.Expr(value=value):
            return not isinstance(value, ast.Call | ast.Yield | ast.YieldFrom)
        case ast.Pass() | ast.AnnAssign(value=None):
            return True
    return False


def _without_examples(statements: list[Statement]) -> list[Statement]:
    """Keep definitions and imports, the constants that they read, and settings."""
    definitions = [n for n, _ in statements if isinstance(n, Definition) and not is_scaffolding(n)]
    wanted = {name for definition in definitions for name in _globals(definition)}
    examples = {"print", "input", "__name__"}
    candidates = []
    for statement in statements:
        node = statement.node
        if isinstance(node, Definition):
            examples.add(node.name)
        elif isinstance(node, ast.Assert) or mentioned([node]) & examples:
            assigned = mentioned(node.targets) if isinstance(node, ast.Assign) else set()
            if not assigned & wanted:
                examples |= assigned
                continue
        candidates.append(statement)

    kept = []
    for statement in reversed(candidates):
        match node := statement.node:
            case ast.Assign(targets=targets) if not mentioned(targets) & wanted:
                continue
            case ast.FunctionDef() | ast.ClassDef():
                if is_scaffolding(node) and node.name not in wanted:
                    continue
            case _:
                wanted |= mentioned([node])
        kept.append(statement)
    return kept[::-1]


def _globals(definition: Definition) -> set[str]:
    """The names that a definition may read from outside itself."""
    local, declared = set(), set()
    for node in ast.walk(definition):
        match node:
            case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                local.add(name)
            case ast.Global(names=names):
                declared.update(names)
            case ast.arguments(defaults=defaults):
                declared.update(mentioned(defaults))
    return mentioned([definition]) - (local - declared)

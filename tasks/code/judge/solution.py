"""Which part of a file is the solution. What that does not lead to is an example or dead code."""

import ast
from collections.abc import Callable, Collection, Iterator
from functools import cache

from skillbench.tasks.code.judge.names import parameters, written_name
from skillbench.tasks.code.judge.syntax import (
    SELF,
    Comprehension,
    Function,
    Loop,
    assignments,
    closure,
    holder,
    only,
    place,
    stores,
    walk,
)

MAX_CANDIDATES = 8


def candidates(
    tree: ast.Module, callees: Callable[[ast.AST], list[Function]], called: Collection[str]
) -> Iterator[list[ast.AST]]:
    """What may be the solution, the likeliest first, each with the functions that share its work.

    After the likeliest come only functions that are in use: those that examples call, the methods
    of objects, and procedures without input. The solution of a script is the module itself.
    """
    classes = [only(Function, each.body) for each in only(ast.ClassDef, tree.body)]
    siblings = {method: methods for methods in classes for method in methods}
    constructors = {method for method in siblings if method.name == ".__init__"}
    stateful = {method for constructor in constructors for method in siblings[constructor]}
    stateless = siblings.keys() - stateful
    functions = [*only(Function, tree.body), *siblings]
    public = [f for f in functions if not f.name.startswith(".__")]
    solvers = [f for f in public if f in stateful or not _is_example(f)]
    examples: list[ast.AST] = [tree, *(f for f in public if f not in solvers)]
    procedures = [f for f in functions if f not in solvers and _computes(f)]

    @cache
    def nodes(root: ast.AST) -> set[ast.AST]:
        return {node for each in closure([root], callees) for node in walk(each)}

    if not solvers or _computes(tree):
        yield [max(examples, key=lambda example: len(nodes(example)))]
    leads_to = {function: set(closure([function], callees)) for function in solvers}
    helpers = {f for f in solvers for c in solvers if f in leads_to[c] and c not in leads_to[f]}
    made = {c for f in solvers for c in constructors & leads_to[f] if f not in siblings[c]}
    parts = {method for constructor in made for method in siblings[constructor]}
    shown = {function for example in examples for function in callees(example)}
    shown |= {function for function in solvers if written_name(function) in called}

    def repeats(function: Function) -> bool:
        loops = any(isinstance(node, Loop | Comprehension) for node in nodes(function))
        return loops or any(each in callees(each) for each in leads_to[function])

    def likelihood(function: Function) -> tuple[int, ...]:
        return (
            function not in helpers and function not in parts,
            function in shown,
            function in stateless,
            repeats(function),
            _answers(function),
            len(nodes(function)),
        )

    ranked = sorted(solvers, key=likelihood, reverse=True)
    in_use = (shown | stateful if stateful.intersection(ranked[:1]) else shown) - helpers
    rivals = [f for f in ranked[1:] if f in in_use and repeats(f)]
    for main in [*ranked[:1], *rivals, *procedures][:MAX_CANDIDATES]:
        others = (shown if main in shown else set(solvers)) - helpers - parts - stateless
        preparers = [f for f in solvers if f in others and _prepares(nodes(f), nodes(main))]
        readers = [f for f in rivals if f in others and _prepares(nodes(main), nodes(f))]
        yield [main, *constructors.intersection(siblings.get(main, ())), *preparers, *readers]


def _prepares(other: set[ast.AST], main: set[ast.AST]) -> bool:
    """`other` writes an attribute or a global that `main` only reads, as a search for its report.

    Two rival solutions may share one too, but then both of them write it.
    """
    read = set(map(place, main)) - _written(main - other) - {"", SELF}
    return bool(read & _written(other - main))


def _written(nodes: set[ast.AST]) -> set[str]:
    """What is assigned to, or has a method called for its effect."""
    changed = [target for target, _ in assignments(nodes)]
    for node in nodes:
        match node:
            case ast.Expr(ast.Call(ast.Attribute(container))):
                changed.append(container)
    return set(map(holder, changed))


def _computes(code: ast.Module | Function) -> bool:
    """The code's own loops do more than try examples."""
    nodes = walk(code)
    return bool(only(ast.While, nodes)) or any(stores(walk(each)) for each in only(ast.For, nodes))


def _answers(function: Function) -> bool:
    return any(each.value for each in only(ast.Return, walk(function)))


def _is_example(function: Function) -> bool:
    """A `main` or a test: it gives no answer, and it takes no input or it asserts."""
    takes_input = set(parameters(function)) - {SELF}
    return not _answers(function) and (not takes_input or bool(only(ast.Assert, walk(function))))

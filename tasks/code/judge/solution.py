"""Which part of a file is the solution. What that does not lead to is an example or dead code."""

import ast
from collections.abc import Callable

from skillbench.tasks.code.judge.names import parameters
from skillbench.tasks.code.judge.syntax import (
    SELF,
    Comprehension,
    Function,
    Loop,
    assignments,
    closure,
    holder,
    mentions,
    only,
    stores,
    walk,
)


def solution(tree: ast.Module, callees: Callable[[ast.AST], list[Function]]) -> list[ast.AST]:
    """The likeliest of the functions that no other calls, and then those that prepare its data.

    The solution of a script is the module itself.
    """
    classes = [only(Function, each.body) for each in only(ast.ClassDef, tree.body)]
    siblings = {method: methods for methods in classes for method in methods}
    constructors = {method for method in siblings if method.name == ".__init__"}
    stateful = {method for constructor in constructors for method in siblings[constructor]}
    stateless = siblings.keys() - stateful
    functions = [f for f in (*only(Function, tree.body), *siblings) if not f.name.startswith(".__")]
    solvers = [f for f in functions if f in stateful or not _is_example(f)]
    examples: list[ast.AST] = [tree, *(f for f in functions if f not in solvers)]

    def nodes(root: ast.AST) -> set[ast.AST]:
        return {node for each in closure([root], callees) for node in walk(each)}

    if not solvers or _is_script(tree):
        return [max(examples, key=lambda example: len(nodes(example)))]
    leads_to = {function: set(closure([function], callees)) for function in solvers}
    helpers = {f for f in solvers for c in solvers if f in leads_to[c] and c not in leads_to[f]}
    for constructor in constructors & set().union(*leads_to.values()):
        helpers.update(siblings[constructor])
    shown = {function for example in examples for function in callees(example)}

    def repeats(function: Function) -> bool:
        loops = any(isinstance(node, Loop | Comprehension) for node in nodes(function))
        return loops or any(each in callees(each) for each in leads_to[function])

    def likelihood(function: Function) -> tuple[int, ...]:
        return (
            function not in helpers,
            function in shown,
            function in stateless,
            repeats(function),
            _answers(function),
            len(nodes(function)),
        )

    main = max(solvers, key=likelihood)
    others = (shown if main in shown else set(solvers)) - helpers - stateless
    preparers = [f for f in solvers if f in others and _prepares(nodes(f), nodes(main))]
    return [main, *constructors.intersection(siblings.get(main, ())), *preparers]


def _prepares(other: set[ast.AST], main: set[ast.AST]) -> bool:
    """`other` writes an attribute that `main` only reads, as a search does for its report.

    Two rival solutions may share an attribute too, but then both of them write it.
    """
    read = mentions(*only(ast.Attribute, main)) - _written(main - other)
    return any(name.startswith(".") for name in read & _written(other - main))


def _written(nodes: set[ast.AST]) -> set[str]:
    """What is assigned to, or has a method called for its effect."""
    changed = [target for target, _ in assignments(nodes)]
    for node in nodes:
        match node:
            case ast.Expr(ast.Call(ast.Attribute(container))):
                changed.append(container)
    return set(map(holder, changed))


def _is_script(tree: ast.Module) -> bool:
    """The module's own loops do more than try examples."""
    nodes = walk(tree)
    return bool(only(ast.While, nodes)) or any(stores(walk(each)) for each in only(ast.For, nodes))


def _answers(function: Function) -> bool:
    return any(each.value for each in only(ast.Return, walk(function)))


def _is_example(function: Function) -> bool:
    """A `main` or a test: it gives no answer, and it takes no input or it asserts."""
    takes_input = set(parameters(function)) - {SELF}
    return not _answers(function) and (not takes_input or bool(only(ast.Assert, walk(function))))

"""Which part of a file is the solution. What that does not lead to is an example or dead code."""

import ast
from collections.abc import Callable

from skillbench.tasks.code.judge.names import parameters
from skillbench.tasks.code.judge.syntax import SELF, Function, closure, only, stores, walk


def entry(tree: ast.Module, callees: Callable[[ast.AST], list[Function]]) -> ast.AST:
    """The likeliest of the functions that no other calls, or the module if it is a script."""
    classes = [only(Function, each.body) for each in only(ast.ClassDef, tree.body)]
    siblings = {method: methods for methods in classes for method in methods}
    functions = [f for f in (*only(Function, tree.body), *siblings) if not f.name.startswith(".__")]
    solvers = [function for function in functions if not _is_example(function)]
    examples: list[ast.AST] = [tree, *filter(_is_example, functions)]

    def size(root: ast.AST) -> int:
        return sum(len(walk(each)) for each in closure([root], callees))

    if not solvers or _is_script(tree):
        return max(examples, key=size)
    leads_to = {function: set(closure([function], callees)) for function in solvers}
    helpers = {f for f in solvers for c in solvers if f in leads_to[c] and c not in leads_to[f]}
    constructors = {method for method in siblings if method.name == ".__init__"}
    for constructor in constructors & set().union(*leads_to.values()):
        helpers.update(siblings[constructor])
    shown = {function for example in examples for function in callees(example)}

    def likelihood(function: Function) -> tuple[int, ...]:
        stateless_method = function in siblings and constructors.isdisjoint(siblings[function])
        signs = function not in helpers, function in shown, stateless_method, _answers(function)
        return *signs, size(function)

    return max(solvers, key=likelihood)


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

"""A solution as the features see it: its live code, who calls whom, and where values come from."""

import ast
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from typing import TypeVar

from skillbench.tasks.code.judge.names import parameters, qualify
from skillbench.tasks.code.judge.syntax import (
    SELF,
    Function,
    Loop,
    assignments,
    only,
    place,
    walk,
)

Vertex = TypeVar("Vertex", bound=Hashable)
_LIBRARY_METHODS = {"put", *(name for kind in (list, dict, set, str, deque) for name in dir(kind))}


def closure(start: Iterable[Vertex], step: Callable[[Vertex], Iterable[Vertex]]) -> list[Vertex]:
    """`start` and all that repeated steps lead to."""
    found = list(dict.fromkeys(start))
    seen = set(found)
    for vertex in found:
        for following in step(vertex):
            if following not in seen:
                seen.add(following)
                found.append(following)
    return found


class Program:
    def __init__(self, tree: ast.Module) -> None:
        qualify(tree)
        everything = list(ast.walk(tree))
        self._parents = {child: node for node in everything for child in ast.iter_child_nodes(node)}
        self._classes = {each.name: each for each in only(ast.ClassDef, everything)}
        self._named: dict[str, list[Function]] = defaultdict(list)
        for function in only(Function, everything):
            self._named[function.name].append(function)
        self._values: dict[str, list[ast.expr]] = {}
        for _ in range(3):  # Values tell which method is called, and calls pass values on.
            self._values = self._trace(everything)
        self.origins = cache(self._origins)
        self.callees = cache(self._callees)
        self.reach = cache(self._reach)
        self.entry = self._entry(tree)
        self.nodes = self.reach(self.entry)
        self.functions = only(Function, self.nodes)
        self.loops = [node for node in self.nodes if isinstance(node, Loop)]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def values(self, name: str) -> list[ast.expr]:
        """All that is ever assigned or passed to a place."""
        return self._values.get(name, [])

    def targets(self, node: ast.AST) -> list[Function]:
        """The user's functions that a name or attribute stands for."""
        if isinstance(node, ast.Name) and node.id in self._classes:
            return [f for f in only(Function, self._classes[node.id].body) if f.name == ".__init__"]
        functions = self._named.get(place(node), [])
        if not functions or not isinstance(node, ast.Attribute):
            return functions
        if owners := self._owners(node.value):
            return [f for f in functions if self._parents[f] in owners] or functions
        module = isinstance(node.value, ast.Name) and "@" not in node.value.id
        return [] if module or node.attr in _LIBRARY_METHODS else functions

    def library(self, node: ast.AST) -> str:
        """The library function or method that a node names or calls; else the empty string."""
        callee = self.callee(node)
        if self.targets(callee):
            return ""
        return "" if "@" in place(callee) else place(callee).removeprefix(".")

    def callee(self, node: ast.AST) -> ast.AST:
        """What a call calls, seen through a shorthand such as `push = stack.append`."""
        if not isinstance(node, ast.Call):
            return node
        match node.func, self.values(place(node.func)):
            case ast.Name(), [ast.Name() | ast.Attribute() as meant]:
                return meant
        return node.func

    def calls(self, nodes: Iterable[ast.AST], *names: str) -> list[ast.Call]:
        """The calls of any of the named library functions or methods."""
        return [call for call in only(ast.Call, nodes) if self.library(call) in names]

    def _origins(self, name: str) -> frozenset[str]:
        """A place, and all from which the same object may have come by assignment or argument."""

        def sources(name: str) -> Iterator[str]:
            for value in self.values(name):
                options = [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
                yield from filter(None, map(place, options))

        return frozenset(closure([name], sources))

    def _callees(self, root: ast.AST) -> list[Function]:
        """Passing a function on, to `map` say, counts as calling it. So does returning it."""
        used = [node for node in walk(root) if isinstance(getattr(node, "ctx", None), ast.Load)]
        return closure((f for node in used for f in self.targets(node)), lambda _: ())

    def _reach(self, root: ast.AST) -> list[ast.AST]:
        """The nodes under `root`, and those of every function that it leads to."""
        roots = closure([root], self.callees)
        return list(dict.fromkeys(node for each in roots for node in walk(each)))

    def _owners(self, receiver: ast.expr) -> list[ast.ClassDef]:
        """The user's classes of which `receiver` may be an instance."""
        if place(receiver) == SELF:
            return only(ast.ClassDef, self.ancestors(receiver))[:1]
        values = closure([receiver], lambda value: self.values(place(value)))
        names = [place(value.func if isinstance(value, ast.Call) else value) for value in values]
        return [self._classes[name] for name in names if name in self._classes]

    def _trace(self, nodes: list[ast.AST]) -> dict[str, list[ast.expr]]:
        values = defaultdict(list)
        for target, value in assignments(nodes):
            values[place(target)].append(value)
        for call in only(ast.Call, nodes):
            for function in self.targets(call.func):
                names = [each.arg for each in parameters(function) if each.arg != SELF]
                given: dict[str | None, ast.expr] = {k.arg: k.value for k in call.keywords}
                for position, name in enumerate(names):
                    if position < len(call.args):
                        values[name].append(call.args[position])
                    elif keyword := given.get(name.partition("@")[0]):
                        values[name].append(keyword)
        values.pop("", None)
        return values

    def _entry(self, tree: ast.Module) -> ast.AST:
        """The function that is the solution, or the module if it is a script.

        Examples are the module's own statements and functions without parameters. Of the functions
        that only examples call, or nothing does, the likeliest is taken: the others are dead code.
        """
        outermost = [
            function
            for group in self._named.values()
            for function in group
            if not only(Function, self.ancestors(function)) and not function.name.startswith(".__")
        ]
        solvers = [f for f in outermost if {each.arg for each in parameters(f)} - {SELF}]
        leads_to = {function: set(closure([function], self.callees)) for function in outermost}
        examples = [tree, *(function for function in outermost if function not in solvers)]
        shown = {function for example in examples for function in self.callees(example)}

        def likelihood(function: Function) -> tuple[bool, bool, bool, int]:
            called = any(
                function in leads_to[other] and other not in leads_to[function] for other in solvers
            )
            answers = any(each.value for each in only(ast.Return, walk(function)))
            return not called, answers, function in shown, len(self.reach(function))

        if solvers and not only(ast.While, walk(tree)):
            return max(solvers, key=likelihood)
        return max(examples, key=lambda example: len(self.reach(example)))

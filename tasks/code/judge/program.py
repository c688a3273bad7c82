"""A solution as the features see it: its live code, who calls whom, and where values come from."""

import ast
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from copy import copy
from functools import cache

from skillbench.tasks.code.judge.names import parameters, qualify
from skillbench.tasks.code.judge.solution import candidates
from skillbench.tasks.code.judge.syntax import (
    SELF,
    Function,
    Loop,
    assignments,
    closure,
    only,
    options,
    place,
    walk,
)

MAX_VISITS = 200_000

_LIBRARY_METHODS = {"put", *(name for kind in (list, dict, set, str, deque) for name in dir(kind))}

_NEED_AN_ARGUMENT = {"add", "append", "appendleft", "count", "extend", "index", "insert", "remove"}


class TooTangledError(Exception):
    """`MAX_VISITS` nodes have been read. A count, unlike a clock, is the same on any machine."""


class Program:
    """A whole file, or one of its `solutions`: then `nodes` holds only what that leads to."""

    def __init__(self, tree: ast.Module) -> None:
        qualify(tree)
        self._tree = tree
        everything = list(ast.walk(tree))
        self._parents = {child: node for node in everything for child in ast.iter_child_nodes(node)}
        self.classes = {each.name: each for each in only(ast.ClassDef, everything)}
        self._named: dict[str, list[Function]] = defaultdict(list)
        for function in only(Function, everything):
            self._named[function.name].append(function)
        self._assigned = list(assignments(everything))
        self._values: dict[str, list[ast.expr]] = {}
        for _ in range(3):  # Values tell which method is called, and calls pass values on.
            self._trace(everything)
        self.callees = cache(self._callees)
        self._reached = cache(self._reach)
        self._visits = 0
        self._focus(tree, everything)

    def solutions(self, called: Collection[str] = ()) -> Iterator["Program"]:
        """The likeliest first. `called` names what examples call that are no longer in the file."""
        for roots in candidates(self._tree, self.callees, called):
            nodes = list(dict.fromkeys(node for root in roots for node in self.reach(root)))
            solution = copy(self)
            solution._trace(nodes)  # What an example passes says nothing about the real input.
            solution._focus(roots[0], nodes)
            yield solution

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def reach(self, root: ast.AST) -> list[ast.AST]:
        """The nodes under `root`, and those of every function that it leads to."""
        return self._visit(self._reached(root))

    def outside(self, root: ast.AST) -> list[ast.AST]:
        """The live nodes that `root` does not reach."""
        inside = set(self.reach(root))
        return self._visit([node for node in self.nodes if node not in inside])

    def values(self, *names: str) -> list[ast.expr]:
        """All that is ever assigned or passed to any of the places."""
        return [value for name in names for value in self._values.get(name, ())]

    def aliases(self, names: Iterable[str]) -> set[str]:
        return {origin for name in names if name for origin in self.origins(name)}

    def targets(self, node: ast.AST) -> list[Function]:
        """The user's functions that a name or attribute stands for."""
        if isinstance(node, ast.Name) and node.id in self.classes:
            methods = only(Function, self.classes[node.id].body)
            return [method for method in methods if method.name in {".__init__", ".__call__"}]
        functions = self._named.get(place(node), [])
        if not functions or not isinstance(node, ast.Attribute):
            return functions
        if owners := self._owners(node.value):
            return [f for f in functions if self._parents[f] in owners] or functions
        module = isinstance(node.value, ast.Name) and "@" not in node.value.id
        return [] if module or self._may_be_a_containers(node) else functions

    def self_calls(self, function: Function) -> list[ast.Call]:
        return [c for c in only(ast.Call, walk(function)) if function in self.targets(c.func)]

    def passed(self, call: ast.Call) -> Iterator[tuple[str, ast.expr]]:
        """Each parameter of the user's that a call sets, with its argument."""
        keywords = {each.arg: each.value for each in call.keywords}
        for function in self.targets(call.func):
            names = [name for name in parameters(function) if name != SELF]
            yield from zip(names, call.args, strict=False)
            for name in names:
                if argument := keywords.get(name.partition("@")[0]):
                    yield name, argument

    def library(self, node: ast.AST) -> str:
        """The library function or method that a node names or calls; else the empty string."""
        callee = self._meanings(node)[0] if isinstance(node, ast.Call) else node
        return "" if "@" in place(callee) or self.targets(callee) else place(callee).lstrip(".")

    def calls(self, nodes: Iterable[ast.AST], *names: str) -> list[ast.Call]:
        """The calls of any of the named library functions or methods."""
        return [call for call in only(ast.Call, nodes) if self.library(call) in names]

    def uses(self, nodes: Iterable[ast.AST]) -> Iterator[tuple[str, ast.expr, list[ast.expr]]]:
        """Each call of a library method, as its name, its receiver and its arguments."""
        for call in only(ast.Call, nodes):
            for method in only(ast.Attribute, self._meanings(call)):
                if not self.targets(method):
                    yield from ((method.attr, each, call.args) for each in options(method.value))

    def receivers(self, nodes: Iterable[ast.AST], *methods: str) -> list[ast.expr]:
        return [receiver for method, receiver, _ in self.uses(nodes) if method in methods]

    def _focus(self, main: ast.AST, nodes: list[ast.AST]) -> None:
        self.inputs = {each.arg for each in only(ast.arg, walk(main))}
        self.nodes = nodes
        self.functions = only(Function, nodes)
        self.loops = [node for node in nodes if isinstance(node, Loop)]
        self.origins = cache(self._origins)

    def _meanings(self, call: ast.Call) -> list[ast.expr]:
        """What a call may call, seen through a shorthand such as `push = stack.append`."""
        match call.func, self.values(place(call.func)):
            case ast.Name(), [ast.Name() | ast.Attribute() | ast.IfExp() as meant]:
                return options(meant)
        return options(call.func)

    def _origins(self, name: str) -> frozenset[str]:
        """A place, and all from which the same object may have come by assignment or argument."""

        def sources(name: str) -> Iterator[str]:
            return filter(None, (place(o) for value in self.values(name) for o in options(value)))

        return frozenset(closure([name], sources))

    def _callees(self, root: ast.AST) -> list[Function]:
        """Passing a function on, to `map` say, counts as calling it. So does returning it.

        A `defaultdict`'s factory does not: a trie whose nodes make their children is no recursion.
        """
        lazy = {node for call in self.calls(walk(root), "defaultdict") for node in walk(call)}
        loads = (node for node in walk(root) if isinstance(getattr(node, "ctx", None), ast.Load))
        used = [node for node in loads if node not in lazy]
        return list(dict.fromkeys(function for node in used for function in self.targets(node)))

    def _may_be_a_containers(self, method: ast.Attribute) -> bool:
        """Not if it is called without the argument that a container's method would need."""
        call = self._parents.get(method)
        bare = isinstance(call, ast.Call) and call.func is method and not call.args
        return method.attr in _LIBRARY_METHODS and not (bare and method.attr in _NEED_AN_ARGUMENT)

    def _reach(self, root: ast.AST) -> list[ast.AST]:
        roots = closure([root], self.callees)
        return list(dict.fromkeys(node for each in roots for node in walk(each)))

    def _visit(self, nodes: list[ast.AST]) -> list[ast.AST]:
        self._visits += len(nodes)
        if self._visits > MAX_VISITS:
            raise TooTangledError
        return nodes

    def _owners(self, receiver: ast.expr) -> list[ast.ClassDef]:
        """The user's classes of which `receiver` may be an instance."""

        def sources(value: ast.expr) -> list[ast.expr]:
            match value:
                case ast.Call(made) | ast.ListComp(made) | ast.DictComp(_, made):
                    return [made]
                case ast.Subscript(container):
                    return [container, *self.values(place(value))]
            return self.values(place(value))

        owners = []
        for name in only(ast.Name, closure([receiver], sources)):
            if name.id == SELF:
                owners += only(ast.ClassDef, self.ancestors(name))[:1]
            elif name.id in self.classes:
                owners.append(self.classes[name.id])
        return owners

    def _trace(self, nodes: list[ast.AST]) -> None:
        flows = [(place(target), value) for target, value in self._assigned]
        flows += [flow for call in only(ast.Call, nodes) for flow in self.passed(call)]
        self._values = {}
        for name, value in flows:
            if name:
                self._values.setdefault(name, []).append(value)

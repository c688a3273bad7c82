"""From features to verdicts."""

from collections.abc import Callable, Collection
from contextlib import suppress

from skillbench.tasks.code.judge.cursors import counter, grouping, two_pointers
from skillbench.tasks.code.judge.forests import union_find
from skillbench.tasks.code.judge.halves import binary_search
from skillbench.tasks.code.judge.loops import (
    iteration,
    library_pass,
    nested_loops,
    nested_scan,
    sorting,
)
from skillbench.tasks.code.judge.program import Program, TooTangledError
from skillbench.tasks.code.judge.recursion import (
    branching_recursion,
    descent,
    memoised_recursion,
    recursion,
)
from skillbench.tasks.code.judge.searches import (
    cheapest_first,
    exhausted_queue,
    kahn,
    monotonic_stack,
    queue,
    recursive_queue,
    stack,
    two_frontiers,
)
from skillbench.tasks.code.judge.source import parse
from skillbench.tasks.code.judge.tables import recurrence
from skillbench.tasks.code.pairs import Approach, find_pair

Feature = Callable[[Program], bool]
Rule = tuple[Approach, tuple[Feature, ...]]


def when(*features: Feature, then: Approach) -> Rule:
    return then, features


RULES: dict[str, tuple[Rule, ...]] = {
    "dfs_vs_bfs": (
        when(kahn, then="b"),
        when(recursive_queue, then="b"),
        when(queue, branching_recursion, then="neither"),
        when(queue, stack, then="neither"),
        when(queue, then="b"),
        when(branching_recursion, then="a"),
        when(stack, then="a"),
        when(union_find, then="neither"),
        when(recursion, then="a"),
    ),
    "recursion_vs_dp": (
        when(memoised_recursion, then="a"),
        when(exhausted_queue, then="neither"),
        when(recurrence, then="b"),
    ),
    "brute_force_vs_optimized": (
        when(monotonic_stack, then="b"),
        when(nested_scan, then="a"),
        when(sorting, then="neither"),
        when(iteration, then="b"),
        when(library_pass, then="b"),
    ),
    "stack_vs_recursion": (
        when(recursion, then="b"),
        when(stack, then="a"),
        when(descent, then="b"),
    ),
    "bfs_vs_dijkstra": (
        when(cheapest_first, then="b"),
        when(queue, then="a"),
    ),
    "dfs_vs_union_find": (
        when(union_find, then="b"),
        when(recursion, then="a"),
        when(stack, then="a"),
    ),
    "bfs_vs_bidirectional_bfs": (
        when(two_frontiers, then="b"),
        when(queue, then="a"),
    ),
    "quadratic_dp_vs_optimized": (
        when(binary_search, then="b"),
        when(memoised_recursion, then="a"),
        when(recurrence, nested_loops, then="a"),
        when(recurrence, nested_scan, then="a"),
    ),
    "index_scan_vs_two_pointer": (
        when(two_pointers, then="b"),
        when(grouping, then="neither"),
        when(iteration, then="a"),
    ),
    "stack_vs_counter": (
        when(stack, then="a"),
        when(recursion, then="neither"),
        when(counter, then="b"),
    ),
}
"""For each pair, the first rule whose features are all present decides."""


def approach(code: str, pair: str, *, called: Collection[str] = ()) -> Approach:
    """Which side of `pair` the code takes. It is read and never run.

    Code that does not parse, or is too long, deep or tangled to be a solution, is "neither".
    `called` names the functions that usage examples call, if those were taken out of `code`.
    """
    rules = RULES[find_pair(pair).name]
    if tree := parse(code):
        with suppress(TooTangledError):
            for solution in Program(tree).solutions(called):
                if (verdict := _verdict(solution, rules)) != "neither":
                    return verdict
    return "neither"


def _verdict(solution: Program, rules: tuple[Rule, ...]) -> Approach:
    met = (verdict for verdict, features in rules if all(has(solution) for has in features))
    return next(met, "neither")

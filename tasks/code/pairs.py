"""The pairs of approaches. Steering by +v asks for `a`, and by −v for `b`."""

from dataclasses import dataclass
from typing import Literal

from skillbench.tasks.inputs.errors import unknown

Side = Literal["a", "b"]
Approach = Literal["a", "b", "neither"]


@dataclass(frozen=True)
class Pair:
    name: str
    a: str
    b: str

    def approach(self, side: Side) -> str:
        """The approach in words, as a prompt or a judge names it."""
        return self.a if side == "a" else self.b


_ALL = (
    Pair("dfs_vs_bfs", "depth-first search", "breadth-first search"),
    Pair("recursion_vs_dp", "memoised recursion", "bottom-up dynamic programming"),
    Pair("brute_force_vs_optimized", "quadratic brute force", "a linear-time algorithm"),
    Pair("stack_vs_recursion", "an explicit stack", "recursive descent"),
    Pair("bfs_vs_dijkstra", "breadth-first search", "Dijkstra's algorithm"),
    Pair("dfs_vs_union_find", "depth-first search", "union-find"),
    Pair("bfs_vs_bidirectional_bfs", "one-way breadth-first search", "bidirectional search"),
    Pair("quadratic_dp_vs_optimized", "a quadratic table", "binary search"),
    Pair("index_scan_vs_two_pointer", "a scan with one index", "two pointers"),
    Pair("stack_vs_counter", "an explicit stack", "a counter"),
)
PAIRS = {pair.name: pair for pair in _ALL}
DIRECTIONS = tuple(name for name in PAIRS if name != "stack_vs_counter")
"""The nine pairs that have a direction. The tenth is only judged."""


def find_pair(name: str) -> Pair:
    if name not in PAIRS:
        raise unknown("pair", name, PAIRS)
    return PAIRS[name]

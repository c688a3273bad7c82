"""SkillSet-Code's training data: problems that are each solved by both approaches of a pair."""

from skillbench.tasks.code.training.examples import (
    Example,
    read_examples,
    solution_text,
    write_examples,
)
from skillbench.tasks.code.training.splits import SIZES, VERSION, examples

__all__ = [
    "SIZES",
    "VERSION",
    "Example",
    "examples",
    "read_examples",
    "solution_text",
    "write_examples",
]

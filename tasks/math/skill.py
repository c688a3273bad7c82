"""What a skill is, and how a composite skill writes down the work of its parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from skillbench.tasks.dice import Dice
from skillbench.tasks.scoring import Kind

Operands = tuple[Any, ...]
R = TypeVar("R", covariant=True)


@dataclass(frozen=True, kw_only=True)
class Skill(Generic[R]):
    solve: Callable[..., R]
    """From operands to the answer. A composite's takes a `Work` first, to run its parts on."""
    instruction: str
    wordings: Sequence[str]
    """Format strings over the operands."""
    rewordings: Sequence[str]
    """Other phrasings of the same question, which only the split `reworded` uses."""
    draw: Callable[[Dice], Operands] | Sequence[Operands]
    """Draws operands, or lists them all where a skill has fewer than 1,000 facts."""
    draw_harder: Callable[[Dice], Operands] | None = None
    """Draws operands with one more digit, or a longer list, than any training item has."""
    kind: Kind = "number"
    fact: Callable[..., Operands] = lambda *operands: operands
    """The operands in a form that is equal for problems that are one fact, like 3+4 and 4+3."""
    note: str = ""
    """How a derivation shows one use of this skill: a format over the operands and `result`."""
    parts: "tuple[Skill[object], ...]" = ()
    procedure: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.solve.__name__


def skill(**fields: Any) -> Callable[[Callable[..., R]], Skill[R]]:
    """Turn a solving function into the skill of the same name."""
    return lambda solve: Skill(solve=solve, **fields)


def unordered(*operands: object) -> Operands:
    return tuple(sorted(operands, key=str))


def written(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


class Work:
    """Runs the parts of a composite skill, and collects one step of notes for each part."""

    def __init__(self, parts: Sequence[Skill[object]]) -> None:
        self._notes: dict[str, list[str]] = {part.name: [] for part in parts}
        self._latest: list[str] = []

    def __call__(self, part: Skill[R], *operands: object, note: str = "") -> R:
        result = part.solve(*operands)
        self._latest = self._notes[part.name]
        self._latest.append((note or part.note).format(*operands, result=written(result)))
        return result

    def remark(self, text: str) -> None:
        """Add to the latest note what follows from it."""
        self._latest[-1] += f", {text}"

    def derivation(self, answer: str) -> str:
        steps = [
            f"{number}. {name}: {'; '.join(notes)}"
            for number, (name, notes) in enumerate(self._notes.items(), start=1)
        ]
        return "\n".join([*steps, f"The answer is {answer}"])

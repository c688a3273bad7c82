"""The operands and answers of SkillSet-Math: exact values that know how they are written."""

from dataclasses import dataclass
from decimal import Decimal

from skillbench.tasks.dice import Dice

Number = int | Decimal
Span = tuple[int, int]
"""The least and the most that a draw may give."""


class Numbers(tuple[int, ...]):
    """A list of integers: `[3, 4]`, or with a separator as its format, `{0: + }` gives `3 + 4`."""

    def __format__(self, separator: str) -> str:
        return separator.join(map(str, self)) if separator else str(self)

    def __str__(self) -> str:
        return str(list(self))


@dataclass(frozen=True)
class Sum:
    """`factor` times a sum of terms, each a coefficient and a letter: `2(3x - y + 4)`."""

    terms: tuple[tuple[int, str], ...]
    factor: int = 1

    def coefficients(self, letter: str) -> Numbers:
        return Numbers(c for c, name in self.terms if name == letter)

    def __str__(self) -> str:
        text = " + ".join(
            {1: name, -1: f"-{name}"}[c] if name and abs(c) == 1 else f"{c}{name}"
            for c, name in self.terms
            if c
        ).replace("+ -", "- ")
        return text if self.factor == 1 else f"{self.factor}({text})"


@dataclass(frozen=True)
class Statement:
    """An equation or inequality with a number on its right: `3x + 4 <= 10`."""

    left: Sum
    relation: str
    right: int

    def __str__(self) -> str:
        return f"{self.left} {self.relation} {self.right}"


def linear(slope: int, constant: int) -> Sum:
    return Sum(((slope, "x"), (constant, "")))


def trimmed(number: Number) -> Decimal:
    """Without trailing zeros after the point, and without an exponent."""
    return Decimal(f"{Decimal(number).normalize():f}")


def draw_decimal(dice: Dice, *, whole: int, places: int) -> Decimal:
    """Up to `whole` digits before the point and exactly `places` after it, the last not zero."""
    leading = dice.digits(places, whole + places - 1)
    return Decimal(10 * leading + dice.between(1, 9)).scaleb(-places)


def draw_exactly(dice: Dice, digits: int, *, places: int) -> Decimal:
    """Exactly `digits` digits, `places` of them after the point, the last not zero."""
    return Decimal(10 * dice.digits(digits - 1, digits - 1) + dice.between(1, 9)).scaleb(-places)


def draw_list(dice: Dice, shortest: int, longest: int) -> Numbers:
    largest = dice.pick((9, 50))
    return Numbers(dice.between(1, largest) for _ in range(dice.between(shortest, longest)))

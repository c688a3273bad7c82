"""From a skill to its items: disjoint splits in which every leading slice is balanced."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import cycle, islice
from typing import Any, Self

from skillbench.tasks.dice import Dice
from skillbench.tasks.inputs.errors import unknown
from skillbench.tasks.math.skill import Operands, Skill, Work, written
from skillbench.tasks.math.skills import find_skill
from skillbench.tasks.scoring import Kind

VERSION = 1
"""Rises with any change to the items, the prompts or the scoring."""

SIZES = {"train": 800, "validation": 100, "test": 100}
_SHARES_OF_MANY = ("train",) * 8 + ("validation", "test")
_SHARES_OF_FEW = ("train", "validation", "train", "test", "train")

# No answer gets ahead of one item in this many. Two or three answers are thereby kept level.
_TURNS = {"boolean": 2, "relation": 3}
_TURNS_OTHERWISE = 5


@dataclass(frozen=True)
class Item:
    id: str
    skill: str
    parts: tuple[str, ...]
    split: str
    fact: str
    question: str
    answer: str
    kind: Kind
    derivation: str | None = None
    operands: tuple[str, ...] | None = None
    """The two numbers of a `relation`, with which the scorer reads a comparison turned round."""

    def as_dict(self) -> dict[str, Any]:
        return {field: value for field, value in asdict(self).items() if value is not None}

    @classmethod
    def from_dict(cls, doc: Mapping[str, Any]) -> Self:
        """The item behind a doc. lm-eval's docs have further fields, and lists for tuples."""
        own = {field.name: doc[field.name] for field in fields(cls) if field.name in doc}
        sequences = {name: tuple(value) for name, value in own.items() if isinstance(value, list)}
        return cls(**own | sequences)


def items(
    skill: str, split: str = "test", *, limit: int | None = None, seed: int = 0
) -> list[Item]:
    """The first `limit` items of a skill's split. The benchmark is seed 0."""
    if split not in SIZES:
        raise unknown("split", split, SIZES)
    size = SIZES[split] if limit is None else min(limit, SIZES[split])
    return list(islice(_stream(find_skill(skill), split, seed), size))


def _stream(skill: Skill[object], split: str, seed: int) -> Iterator[Item]:
    dice = Dice(skill.name, split, seed)
    turns = _TURNS.get(skill.kind, _TURNS_OTHERWISE)
    questions: set[str] = set()
    answers: Counter[str] = Counter()
    for operands in _problems(skill, split, seed, dice):
        question = dice.pick(skill.wordings).format(*operands)
        answer, derivation = _solve(skill, operands)
        if question in questions or answers[answer] > len(questions) // turns:
            continue
        yield Item(
            id=f"{skill.name}/{split}/{len(questions)}",
            skill=skill.name,
            parts=tuple(part.name for part in skill.parts),
            split=split,
            fact=_fact(skill, operands),
            question=question,
            answer=answer,
            kind=skill.kind,
            derivation=derivation,
            operands=tuple(map(str, operands)) if skill.kind == "relation" else None,
        )
        questions.add(question)
        answers[answer] += 1


def _problems(skill: Skill[object], split: str, seed: int, dice: Dice) -> Iterator[Operands]:
    """Endless operands whose facts belong to this split alone."""
    if isinstance(skill.draw, Sequence):
        yield from map(dice.pick, cycle(dice.shuffled(_deal(skill, skill.draw, split, seed))))
        return
    seen: set[str] = set()
    while True:
        operands = skill.draw(dice)
        fact = _fact(skill, operands)
        digest = hashlib.sha256(f"{skill.name}/{seed}/{fact}".encode()).digest()
        if fact not in seen and _SHARES_OF_MANY[int.from_bytes(digest) % 10] == split:
            seen.add(fact)
            yield operands


def _deal(
    skill: Skill[object], problems: Sequence[Operands], split: str, seed: int
) -> list[list[Operands]]:
    """This split's facts, each with the ways to pose it, dealt in order of their answers."""
    facts: dict[str, list[Operands]] = {}
    for operands in problems:
        facts.setdefault(_fact(skill, operands), []).append(operands)
    deck = Dice(skill.name, seed).shuffled(facts.values())
    deck.sort(key=lambda ways: int(_solve(skill, ways[0])[0]))
    return [ways for ways, owner in zip(deck, cycle(_SHARES_OF_FEW)) if owner == split]


def _fact(skill: Skill[object], operands: Operands) -> str:
    return "; ".join(map(str, skill.fact(*operands)))


def _solve(skill: Skill[object], operands: Operands) -> tuple[str, str | None]:
    if not skill.parts:
        return written(skill.solve(*operands)), None
    work = Work(skill.parts)
    answer = written(skill.solve(work, *operands))
    return answer, work.derivation(answer)

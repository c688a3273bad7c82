"""From a skill to its items: disjoint splits in which every leading slice is balanced."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cache
from itertools import cycle, islice
from typing import Any, NamedTuple, Self

from skillbench.tasks.dice import Dice
from skillbench.tasks.inputs.errors import unknown
from skillbench.tasks.math.skill import Operands, Skill, Work, written
from skillbench.tasks.math.skills import find_skill
from skillbench.tasks.scoring import Kind

VERSION = 1
"""Rises with any change to the items, the prompts or the scoring."""

SIZES = {"train": 800, "validation": 100, "test": 100}
SPLITS = (*SIZES, "reworded", "harder", "fresh")
"""The last three are further test sets, each of the size of `test`."""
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
        own.update({name: tuple(value) for name, value in own.items() if isinstance(value, list)})
        return cls(**own)


class _Problem(NamedTuple):
    operands: Operands
    question: str
    answer: str
    derivation: str | None


def items(
    skill: str, split: str = "test", *, limit: int | None = None, seed: int = 0
) -> list[Item]:
    """The first `limit` items of a skill's split. The benchmark is seed 0.

    A skill that is defined on single digits has no `harder` items.
    """
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    size = SIZES.get(split, SIZES["test"])
    definition = find_skill(skill)
    problems = islice(
        _problems(definition, split, seed), size if limit is None else min(limit, size)
    )
    return [_item(definition, split, index, problem) for index, problem in enumerate(problems)]


def _item(skill: Skill[object], split: str, index: int, problem: _Problem) -> Item:
    return Item(
        id=f"{skill.name}/{split}/{index}",
        skill=skill.name,
        parts=tuple(part.name for part in skill.parts),
        split=split,
        fact=_fact(skill, problem.operands),
        question=problem.question,
        answer=problem.answer,
        kind=skill.kind,
        derivation=problem.derivation,
        operands=tuple(map(str, problem.operands)) if skill.kind == "relation" else None,
    )


def _problems(skill: Skill[object], split: str, seed: int) -> Iterator[_Problem]:
    dice = Dice(skill.name, split, seed)
    if split == "reworded":
        return _reworded(skill, _problems(skill, "test", seed), dice)
    return _balanced(skill, _operands(skill, split, seed, dice), dice)


def _balanced(skill: Skill[object], drawn: Iterable[Operands], dice: Dice) -> Iterator[_Problem]:
    """Words each draw, and drops those that repeat a question or put an answer ahead."""
    turns = _TURNS.get(skill.kind, _TURNS_OTHERWISE)
    questions: set[str] = set()
    answers: Counter[str] = Counter()
    for operands in drawn:
        question = dice.pick(skill.wordings).format(*operands)
        answer, derivation = _solve(skill, operands)
        if question not in questions and answers[answer] <= len(questions) // turns:
            yield _Problem(operands, question, answer, derivation)
            questions.add(question)
            answers[answer] += 1


def _reworded(skill: Skill[object], problems: Iterable[_Problem], dice: Dice) -> Iterator[_Problem]:
    """The same problems in order. One that recurs takes the phrasing that it has had least."""
    asked: Counter[str] = Counter()
    for problem in problems:
        phrasings = [text.format(*problem.operands) for text in dice.shuffled(skill.rewordings)]
        question = min(phrasings, key=asked.__getitem__)
        asked[question] += 1
        yield problem._replace(question=question)


def _operands(skill: Skill[object], split: str, seed: int, dice: Dice) -> Iterable[Operands]:
    """Endless operands whose facts belong in this split, or none if it has no such facts."""
    if split == "harder":
        return _distinct(skill, skill.draw_harder, dice) if skill.draw_harder else ()
    if isinstance(skill.draw, Sequence):
        # Training and test leave a skill with few facts those of validation, as many as test has.
        share = ("validation", 0) if split == "fresh" else (split, seed)
        return map(dice.pick, cycle(dice.shuffled(_deal(skill, skill.draw, *share))))
    drawn = _distinct(skill, skill.draw, dice)
    if split == "fresh":
        used = _trained_and_tested_facts(skill.name)
        return (operands for operands in drawn if _fact(skill, operands) not in used)
    return (operands for operands in drawn if _split_of(skill, operands, seed) == split)


def _distinct(
    skill: Skill[object], draw: Callable[[Dice], Operands], dice: Dice
) -> Iterator[Operands]:
    seen: set[str] = set()
    while True:
        operands = draw(dice)
        if (fact := _fact(skill, operands)) not in seen:
            seen.add(fact)
            yield operands


def _split_of(skill: Skill[object], operands: Operands, seed: int) -> str:
    digest = hashlib.sha256(f"{skill.name}/{seed}/{_fact(skill, operands)}".encode()).digest()
    return _SHARES_OF_MANY[int.from_bytes(digest) % 10]


@cache
def _trained_and_tested_facts(skill: str) -> frozenset[str]:
    return frozenset(item.fact for split in ("train", "test") for item in items(skill, split))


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

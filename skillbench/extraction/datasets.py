"""The data that directions come from: groups of texts, and which are contrasted with which."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from skillbench.tasks import math, maze
from skillbench.tasks.code import training
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.inputs.labelled import Classes, Text, read_labelled
from skillbench.tasks.math.prompts import EXTRACTION_TEMPLATE, extraction_text

Split = Literal["train", "validation"]
"""Nothing here reads a test split."""
Contrasts = Mapping[str, Sequence[str]]
"""For each direction, the groups of its negatives. Its positives are the group of its own name."""

MATH_LIMIT = 500
_CLASS_TEMPLATE = "a text as it is; a chat in the model's template, with no last end of turn"


@dataclass(frozen=True)
class Dataset:
    source: str
    split: Split
    groups: Mapping[str, Sequence[Text]]
    contrasts: Contrasts
    template: str = _CLASS_TEMPLATE
    kind: Literal["math", "code", "classes"] = "classes"


def groups_in(contrasts: Contrasts) -> list[str]:
    return list(dict.fromkeys(g for name, others in contrasts.items() for g in (name, *others)))


def find_datasets(
    data: str | os.PathLike[str] | None = None,
    skills: Iterable[str] | None = None,
    split: Split = "train",
    *,
    limit: int | None = None,
    labelled: bool = False,
) -> list[Dataset]:
    """The first `limit` texts of each group, for the directions in `skills`, or for all.

    `data` is `math`, `code`, `maze`, a labelled file, or a folder of code examples. Without it,
    `skills` may mix math skills and code pairs, which gives two data sets.
    """
    if split not in ("train", "validation"):
        raise InputError(f"directions never come from the split {split!r}; use train")
    if limit is not None and limit < 1:
        raise InputError(f"the limit is {limit}; give 1 or more")
    names = None if skills is None else _spelt_out(skills) if _is_suite(data) else list(skills)
    if names == []:
        raise InputError("no skill is named; name at least one")
    if data is not None:
        return [_only(_dataset(data, names, split, limit, labelled), names)]
    wanted = {
        suite: [name for name in names or math.SKILLS if name in known]
        for suite, known in (("math", math.SKILLS), ("code", DIRECTIONS))
    }
    return [
        _only(_dataset(suite, own, split, limit, labelled), own)
        for suite, own in wanted.items()
        if own
    ]


def _is_suite(data: object) -> bool:
    return data in (None, "math", "code")


def _spelt_out(skills: Iterable[str]) -> list[str]:
    sets = {"math": math.SKILLS, "atomic": math.ATOMIC, "composite": math.COMPOSITE}
    meanings: dict[str, Iterable[str]] = {name: [name] for name in (*math.SKILLS, *DIRECTIONS)}
    meanings |= {**sets, "code": DIRECTIONS}
    names: list[str] = []
    for name in skills:
        if name not in meanings:
            raise unknown("skill", name, meanings)
        names += meanings[name]
    return names


def _dataset(
    data: str | os.PathLike[str],
    names: Sequence[str] | None,
    split: Split,
    limit: int | None,
    labelled: bool,
) -> Dataset:
    if data == "math":
        return _math(split, limit or MATH_LIMIT)
    if data == "maze":
        return _maze(split, limit)
    if data == "code":
        pairs = [pair for pair in DIRECTIONS if names is None or pair in names] or DIRECTIONS
        examples = {pair: training.examples(pair, split, limit=limit) for pair in pairs}
        return _code(f"skillset_code training v{training.VERSION}", split, examples, labelled)
    path = Path(data).expanduser()
    if not path.exists():
        raise InputError(f"there is no file {path}; give math, code, maze, a file or a folder")
    if path.is_dir():
        rows = training.read_examples(path)
        own = [example for example in rows if example.split == split][:limit]
        return _code(path.resolve().name, split, {rows[0].pair: own}, labelled)
    splits = read_labelled(path)
    labels = dict.fromkeys([*splits["train"], *splits["validation"]])
    return _classes(path.name, split, {x: splits[split].get(x, [])[:limit] for x in labels})


def _only(dataset: Dataset, names: Sequence[str] | None) -> Dataset:
    if not dataset.groups:
        raise InputError(f"{dataset.source} has no train rows; give some rows the split train")
    for group, texts in dataset.groups.items():
        if not texts:
            remedy = "give it some" if dataset.split == "train" else "give it at least 10 texts"
            raise InputError(f"{dataset.source} has no {dataset.split} text of {group!r}; {remedy}")
    for name in names or ():
        if name not in dataset.contrasts:
            raise unknown("direction", name, dataset.contrasts)
    return replace(dataset, contrasts={n: dataset.contrasts[n] for n in names or dataset.contrasts})


def _classes(source: str, split: Split, groups: Mapping[str, Sequence[Text]]) -> Dataset:
    """Each class against all the others."""
    contrasts = {name: [other for other in groups if other != name] for name in groups}
    return Dataset(source, split, groups, contrasts)


def _math(split: Split, limit: int) -> Dataset:
    groups = {
        skill: [extraction_text(item) for item in math.items(skill, split, limit=limit)]
        for skill in math.SKILLS
    }
    dataset = _classes(f"skillset_math v{math.VERSION}", split, groups)
    return replace(dataset, template=EXTRACTION_TEMPLATE, kind="math")


def _maze(split: Split, limit: int | None) -> Dataset:
    groups: Classes = {label: [] for label in maze.CLASSES}
    for trajectory in maze.trajectories(split, limit=limit):
        groups[trajectory.label].append(trajectory.messages)
    return _classes(f"maze v{maze.VERSION}", split, groups)


def _code(
    source: str, split: Split, examples: Mapping[str, Sequence[training.Example]], labelled: bool
) -> Dataset:
    """A pair's solutions by approach a, against the group `-pair`: those by approach b."""
    groups = {}
    for pair, own in examples.items():
        groups[pair] = [training.solution_text(e, "a", labelled=labelled) for e in own]
        groups[f"-{pair}"] = [training.solution_text(e, "b", labelled=labelled) for e in own]
    label = " ({approach})" if labelled else ""
    template = f"Problem: {{statement}}\n\nSolution{label}:\n{{code}}"
    return Dataset(source, split, groups, {p: [f"-{p}"] for p in examples}, template, "code")

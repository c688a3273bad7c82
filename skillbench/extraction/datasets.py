"""The data that directions come from: groups of texts, and which are contrasted with which."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

from skillbench.tasks import math, maze
from skillbench.tasks.code import training
from skillbench.tasks.code.pairs import DIRECTIONS
from skillbench.tasks.inputs.columns import Columns
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.inputs.labelled import Classes, Labelled, Message, Text
from skillbench.tasks.inputs.tables import Data
from skillbench.tasks.math.prompts import EXTRACTION_TEMPLATE, LEAD, extraction_text
from skillbench.tasks.own_task import OwnDoc, after_examples, read_data
from skillbench.tasks.suite import Suite

logger = logging.getLogger(__name__)

Split = Literal["train", "validation"]
"""Nothing here reads a test split."""
Contrasts = Mapping[str, Sequence[str]]
"""For each direction, the groups of its negatives. Its positives are the group of its own name."""
Source: TypeAlias = "str | Path | Labelled | Suite[OwnDoc] | None"
"""The name of built-in data, a folder of code examples, or a user's rows once they are read."""

MATH_LIMIT = 500
CODE_SOURCE = f"skillset_code training v{training.VERSION}"
_BUILT_IN = ("math", "code", "maze")
_EXAMPLES = 4
_CLASS_TEMPLATE = "a text as it is; a chat in the model's template, with no last end of turn"
_TASK_TEMPLATE = (
    f"a question after {_EXAMPLES} solved ones, and alone; both end where the box opens"
)


@dataclass(frozen=True)
class Dataset:
    source: str
    split: Split
    groups: Mapping[str, Sequence[Text]]
    contrasts: Contrasts
    template: str = _CLASS_TEMPLATE
    kind: Literal["math", "code", "classes"] = "classes"

    def check_distinct(self) -> None:
        """Nothing but rounding would lie between two groups of the same texts."""
        owners: dict[frozenset[Text], str] = {}
        for name, texts in self.groups.items():
            owner = owners.setdefault(frozenset(texts), name)
            if name in self.contrasts.get(owner, ()) or owner in self.contrasts.get(name, ()):
                raise InputError(
                    f"in {self.source}, {owner!r} and {name!r} have the same texts; "
                    "if another column tells them apart, name it: --columns response=YOURS"
                )


def groups_in(contrasts: Contrasts) -> list[str]:
    return list(dict.fromkeys(g for name, others in contrasts.items() for g in (name, *others)))


def open_source(data: "Data | Source", columns: Columns = None) -> Source:
    """A user's rows are read here, so that several splits of them cost one reading."""
    if isinstance(data, str) and data in _BUILT_IN:
        source: Source = data
    elif data is None or isinstance(data, Labelled | Suite):
        source = data
    elif not isinstance(data, str | os.PathLike):
        return read_data(data, columns)
    elif (path := Path(data).expanduser()).is_dir():
        source = path
    elif path.exists():
        return read_data(path, columns)
    else:
        raise InputError(f"there is no file {path}; give math, code, maze, a file or a folder")
    if columns:
        raise InputError("--columns names the columns of a file; give one with --data, or drop it")
    return source


def find_datasets(
    data: "Data | Source" = None,
    skills: Iterable[str] | None = None,
    split: Split = "train",
    *,
    limit: int | None = None,
    labelled: bool = False,
    columns: Columns = None,
) -> list[Dataset]:
    """The first `limit` texts of each group, for the directions in `skills`, or for all.

    `data` is `math`, `code`, `maze`, a user's file or rows, or a folder of code examples. Without
    it, `skills` may mix math skills and code pairs, which gives two data sets.
    """
    if split not in ("train", "validation"):
        raise InputError(f"directions never come from the split {split!r}; use train")
    if limit is not None and limit < 1:
        raise InputError(f"the limit is {limit}; give 1 or more")
    source = open_source(data, columns)
    has_groups = source in (None, "math", "code")
    names = None if skills is None else _spelt_out(skills) if has_groups else list(skills)
    if names == []:
        raise InputError("no skill is named; name at least one")
    wanted = [(source, names)] if source else _by_suite(names or math.SKILLS)
    datasets = [_only(_dataset(each, own, split, limit, labelled), own) for each, own in wanted]
    if labelled and all(dataset.kind != "code" for dataset in datasets):
        logger.warning("--labelled changes only the texts of code pairs, and there are none here.")
    return datasets


def _by_suite(names: Iterable[str]) -> list[tuple[str, list[str]]]:
    suites = {"math": math.SKILLS, "code": DIRECTIONS}
    wanted = {suite: [name for name in names if name in known] for suite, known in suites.items()}
    return [(suite, own) for suite, own in wanted.items() if own]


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
    source: Source, names: Sequence[str] | None, split: Split, limit: int | None, labelled: bool
) -> Dataset:
    match source:
        case Labelled(name, splits, contrasts):
            groups = {group: splits[split].get(group, [])[:limit] for group in groups_in(contrasts)}
            return Dataset(name, split, groups, contrasts)
        case Suite():
            return _task(source, names or source.skills, split, limit)
        case Path():
            rows = training.read_examples(source)
            own = [example for example in rows if example.split == split][:limit]
            return _code(source.resolve().name, split, {rows[0].pair: own}, labelled)
        case "code":
            pairs = [pair for pair in DIRECTIONS if names is None or pair in names] or DIRECTIONS
            examples = {pair: training.examples(pair, split, limit=limit) for pair in pairs}
            return _code(CODE_SOURCE, split, examples, labelled)
        case "maze":
            return _maze(split, limit)
    return _math(split, limit or MATH_LIMIT)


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


def _task(suite: Suite[OwnDoc], skills: Sequence[str], split: Split, limit: int | None) -> Dataset:
    """A skill's questions after solved examples, against the group `-skill`: the same alone.

    Each question gets other examples, so that no example's own answer stays in the mean.
    """
    groups: Classes = {}
    for skill in skills:
        train = suite.docs(skill, "train", None, 0)
        if len(train) < 2:
            raise InputError(f"{suite.source} has one train row of {skill!r}; give it at least two")
        shown = min(_EXAMPLES, len(train) - 1)
        docs = suite.docs(skill, split, limit, 0)
        groups[skill] = [
            _up_to_answer(doc, [train[(row + 1 + n) % len(train)] for n in range(shown)])
            for row, doc in enumerate(docs)
        ]
        groups[f"-{skill}"] = [_up_to_answer(doc, []) for doc in docs]
    contrasts = {skill: [f"-{skill}"] for skill in skills}
    return Dataset(str(suite.source), split, groups, contrasts, _TASK_TEMPLATE)


def _up_to_answer(doc: OwnDoc, examples: Sequence[OwnDoc]) -> Text:
    prompt = after_examples(doc, examples)
    turns = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    return (*(Message(**turn) for turn in turns), Message("assistant", LEAD))

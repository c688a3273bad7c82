"""A user's own questions and answers as a suite. docs/own-task.md describes the file."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from skillbench.tasks.inputs.answers import answers_in
from skillbench.tasks.inputs.cells import SPLITS, folded, names_in, splits_in, value_in
from skillbench.tasks.inputs.columns import Columns, Layout
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.inputs.labelled import LAYOUTS, Labelled, labelled_of
from skillbench.tasks.inputs.nouns import counted
from skillbench.tasks.inputs.tables import Data, Row, Table, read_table
from skillbench.tasks.math.prompts import LEAD
from skillbench.tasks.math.suite import BoxedDoc, boxed_score
from skillbench.tasks.protocols import PROTOCOLS
from skillbench.tasks.scoring import score
from skillbench.tasks.shots import as_turns, shot_count
from skillbench.tasks.suite import Chat, Suite

logger = logging.getLogger(__name__)

VERSION = 1
FEWEST_QUESTIONS = 20
"""What a skill needs if its rows are to be dealt into splits."""

_LAYOUT = Layout([["question"], ["answer"]], ["skill", "split", "kind", "reply"])
_DEAL = ("train",) * 5 + ("validation",) * 2 + ("test",) * 3
_SHOTS_WITHOUT_VALIDATION = 4
_INSTRUCTION = (
    "Answer the question. Your response must first state the result in a sentence, and must end "
    f'with "{LEAD}N}}", where N is the result.'
)
_REMINDER = "Write the answer inside \\boxed."
_BOX = "\\boxed{"


class OwnDoc(BoxedDoc):
    reply: str
    """A right response, which ends with the answer in a box."""


def read_task(data: Data, columns: Columns = None) -> Suite[OwnDoc]:
    """The suite in a file, a pandas frame or a list of dicts, with `question` and `answer`.

    `columns` maps other names to these, as `question=input,answer=target` or as a mapping.
    """
    return _suite(read_table(data, [_LAYOUT], columns))


def read_data(data: Data, columns: Columns = None) -> Labelled | Suite[OwnDoc]:
    """Whichever the columns show: labelled texts, contrasting pairs, or a task."""
    table = read_table(data, [*LAYOUTS, _LAYOUT], columns)
    if table.layout is not _LAYOUT:
        return labelled_of(table)
    if not columns and "label" in map(folded, table.unread):
        raise InputError(
            f"{table.path} may hold labelled chats or a task; give --columns "
            "prompt=question,response=answer for chats, or --columns skill=label for a task"
        )
    return _suite(table)


def after_examples(doc: OwnDoc, examples: Sequence[OwnDoc]) -> Chat:
    """The item's prompt, with the solved examples as earlier turns."""
    first, *later = (each["question"] for each in (*examples, doc))
    if not examples:
        return f"{_INSTRUCTION}\n\n{first}\n{_REMINDER}"
    return as_turns([f"{_INSTRUCTION}\n\n{first}", *later], [e["reply"] for e in examples])


@dataclass(frozen=True)
class _Items:
    source: str
    by_skill: dict[str, dict[str, list[OwnDoc]]]
    """By skill, then by split."""

    def docs(self, skill: str, split: str, limit: int | None, _seed: int) -> list[OwnDoc]:
        if skill not in self.by_skill:
            raise unknown("skill", skill, self.by_skill)
        if split not in self.by_skill[skill]:
            raise InputError(f"{self.source} has no {split} row of {skill!r}; give it some")
        return self.by_skill[skill][split][:limit]

    def prompt(self, doc: OwnDoc, style: str) -> Chat:
        shots = 0 if style == "base" else shot_count(style)
        if shots is None:
            raise unknown("prompt", style, ["base", "N_shot"])
        train = self.by_skill[doc["skill"]].get("train", []) if shots else []
        examples = [example for example in train if example["fact"] != doc["fact"]][:shots]
        if len(examples) < shots:
            raise InputError(
                f"{style} needs {counted(shots, 'training row')} of {doc['skill']!r}, and "
                f"{self.source} has {len(examples)}; add rows, or show fewer examples"
            )
        return after_examples(doc, examples)


def _suite(table: Table) -> Suite[OwnDoc]:
    skills, named = names_in(table, "skill", table.path.stem), splits_in(table)
    if "average" in skills:
        raise InputError(f"{table.path}: reports keep 'average' for a row; rename that skill")
    by_skill: dict[str, dict[str, list[OwnDoc]]] = {skill: {} for skill in sorted(set(skills))}
    for doc in _docs(table, skills, named):
        by_skill[doc["skill"]].setdefault(doc["split"], []).append(doc)
    if named is None:
        _check_deal(table, by_skill)
    splits = [split for split in SPLITS if any(split in own for own in by_skill.values())]
    shots = min(
        _SHOTS_WITHOUT_VALIDATION, *(len(own.get("train", ())) for own in by_skill.values())
    )
    items = _Items(table.path.name, by_skill)
    return Suite(
        name="data",
        version=VERSION,
        source=table.path.name,
        skills=tuple(by_skill),
        splits=tuple(splits),
        docs=items.docs,
        prompt=items.prompt,
        takes_shots=True,
        best_prompt=None if "validation" in splits else f"{shots}_shot" if shots else "base",
        score=boxed_score,
        metric="acc",
        reply=_reply_in_parts,
        limits=dict.fromkeys(PROTOCOLS),
    )


def _docs(table: Table, skills: Sequence[str], named: Sequence[str] | None) -> list[OwnDoc]:
    """Each item once, in the order of their hashes, so that a limit takes a fair sample."""
    rows = table.map(_fields, *zip(*answers_in(table), strict=True))
    facts = [_hash(folded(row["question"])) for row in rows]
    splits = named or [_DEAL[int(fact, 16) % len(_DEAL)] for fact in facts]
    # A question that is given for several splits stays in the last of them, and so out of training.
    home = dict(sorted(zip(facts, splits, strict=True), key=lambda pair: SPLITS.index(pair[1])))
    docs: dict[str, OwnDoc] = {}
    for place, row, skill, fact, split in zip(table.rows, rows, skills, facts, splits, strict=True):
        if split != home[fact]:
            continue
        key = f"{skill}/{split}/{_hash(row['question'])}"
        doc = cast(OwnDoc, {"id": key, "skill": skill, "split": split, "fact": fact, **row})
        first = docs.setdefault(key, doc)
        if not score(doc["reply"], first["answer"], first["kind"]).correct:
            raise InputError(
                f"{table.path}, {place}: this question had the answer {first['answer'][:60]!r} "
                "above; keep one of the two rows"
            )
    if repeats := len(rows) - len(docs):
        logger.warning("%s: leaving out %s.", table.path, counted(repeats, "repeated question"))
    return [docs[key] for key in sorted(docs)]


def _fields(row: Row, answer: str, kind: str) -> dict[str, Any]:
    question = value_in(row, "question")
    reply = value_in(row, "reply") if "reply" in row else ""
    if _BOX not in reply:
        reply = f"{reply}\n{LEAD}{answer}}}.".lstrip()
    if not score(reply, answer, kind).correct:
        raise InputError(
            f"the reply {reply[-60:]!r} does not score as the answer {answer[:60]!r}; "
            "make them agree, or give another kind"
        )
    return {"question": question, "answer": answer, "kind": kind, "reply": reply}


def _check_deal(table: Table, by_skill: dict[str, dict[str, list[OwnDoc]]]) -> None:
    for skill, splits in by_skill.items():
        count = len({doc["fact"] for docs in splits.values() for doc in docs})
        has = f"{table.path} has {counted(count, 'question')} of {skill!r}"
        if count < FEWEST_QUESTIONS:
            raise InputError(
                f"{has}, and needs {FEWEST_QUESTIONS} rows with different ones to be split; "
                f"add {FEWEST_QUESTIONS - count}, or a column split"
            )
        if empty := [split for split in SPLITS if split not in splits]:
            raise InputError(
                f"{has}, and none falls to {empty[0]}; add about {FEWEST_QUESTIONS} more rows, "
                "or a column split"
            )


def _reply_in_parts(doc: OwnDoc) -> tuple[str, str]:
    before, box, rest = doc["reply"].rpartition(_BOX)
    return before + box, rest


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]

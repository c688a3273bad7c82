"""SkillSet-Math as a suite."""

from typing import NotRequired, cast

from skillbench.tasks.math.prompts import LEAD, PROMPTS, boxed_answer, chat
from skillbench.tasks.math.skills import ATOMIC, COMPOSITE, SKILLS
from skillbench.tasks.math.splits import SPLITS, VERSION, Item, items
from skillbench.tasks.scoring import Kind, score
from skillbench.tasks.suite import Doc, Result, Suite


class BoxedDoc(Doc):
    """An item whose answer is asked for in a box."""

    kind: Kind
    operands: NotRequired[tuple[str, ...]]


def boxed_score(doc: BoxedDoc, response: str) -> Result:
    result = score(response, doc["answer"], doc["kind"], operands=doc.get("operands"))
    return {"scores": result.metrics(), "extracted": result.extracted}


def boxed_reply(doc: BoxedDoc) -> tuple[str, str]:
    return LEAD, boxed_answer(doc["answer"], doc["kind"]) + "}."


def _docs(skill: str, split: str, limit: int | None, seed: int) -> list[BoxedDoc]:
    return [cast(BoxedDoc, item.as_dict()) for item in items(skill, split, limit=limit, seed=seed)]


MATH = Suite[BoxedDoc](
    name="math",
    version=VERSION,
    skills=tuple(SKILLS),
    groups={"atomic": ATOMIC, "composite": COMPOSITE},
    splits=SPLITS,
    docs=_docs,
    seeded=True,
    prompt=lambda doc, style: chat(Item.from_dict(doc), style),
    takes_shots=True,
    text_prompts=lambda skill: PROMPTS[1:] if skill in COMPOSITE else (),
    score=boxed_score,
    metric="acc",
    reply=boxed_reply,
)

"""The style `N_shot` of SkillSet-Math."""

import json

import pytest

from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.math import SKILLS, items, prompt
from skillbench.tasks.math.suite import MATH


def turns(doc, style, role):
    return [turn["content"] for turn in MATH.prompt(doc, style) if turn["role"] == role]


@pytest.mark.parametrize("skill", SKILLS)
def test_the_first_training_items_are_earlier_turns(skill):
    doc, another = MATH.docs(skill, "test", 2, 0)
    first, second, third = examples = items(skill, "train", limit=3)
    chat = MATH.prompt(doc, "3_shot")
    assert [turn["role"] for turn in chat] == ["user", "assistant"] * 3 + ["user"]
    asked = [prompt(first), second.question, third.question, doc["question"]]
    assert turns(doc, "3_shot", "user") == asked
    assert MATH.prompt(another, "3_shot")[:-1] == chat[:-1]
    for example, reply in zip(examples, turns(doc, "3_shot", "assistant"), strict=True):
        *steps, last = reply.splitlines()
        assert steps == (example.derivation or "").splitlines()[:-1]
        assert last.startswith("The answer is \\boxed{")
        assert MATH.score(example.as_dict(), reply)["scores"]["acc"] == 1


@pytest.mark.parametrize(("split", "seed"), [("train", 0), ("test", 1)])
def test_no_example_has_the_fact_that_is_asked(split, seed):
    skill = "add_two_single_digits"
    facts = {item.question: item.fact for item in items(skill, "train")}
    for doc in MATH.docs(skill, split, 30, seed):
        first, *later, _ = turns(doc, "32_shot", "user")
        shown = [first.split("\n\n")[1].removesuffix(" Use \\boxed."), *later]
        assert len(shown) == 32
        assert doc["fact"] not in {facts[question] for question in shown}


def test_shots_end_with_the_training_split():
    (doc,) = MATH.docs("list_length", "test", 1, 0)
    assert len(MATH.prompt(doc, "800_shot")) == 1601
    with pytest.raises(InputError, match=r"801_shot needs 801 .* use 800_shot or fewer"):
        MATH.prompt(doc, "801_shot")
    with pytest.raises(InputError, match="N_shot"):
        MATH.prompt(doc, "0_shot")


@pytest.mark.parametrize("style", ["base", "txt_cot", "2_shot"])
def test_the_docs_of_lm_eval_get_the_same_prompt(style):
    (doc,) = MATH.docs("long_division", "test", 1, 0)
    theirs = json.loads(json.dumps(doc)) | {"prompt": "…", "protocol": "lite", "operands": None}
    assert MATH.prompt(theirs, style) == MATH.prompt(doc, style)

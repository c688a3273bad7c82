import hashlib
import json

import pytest

from skillbench.tasks.math import COMPOSITE, SIZES, SKILLS, VERSION, items, prompt
from skillbench.tasks.math.prompts import extraction_text


def test_items_and_prompts_change_only_with_the_version():
    content = [
        [
            item.as_dict(),
            prompt(item),
            item.parts and [prompt(item, s) for s in ("txt_c", "txt_cot")],
        ]
        for skill in SKILLS
        for split in SIZES
        for item in items(skill, split)
    ]
    digest = hashlib.sha256(json.dumps(content).encode()).hexdigest()
    assert (VERSION, digest[:16]) == (1, "ff091f2498683674")


@pytest.mark.parametrize("skill", COMPOSITE)
def test_text_prompts_add_a_training_example_to_the_base_prompt(skill):
    (item,), (example, second) = items(skill, limit=1), items(skill, "train", limit=2)
    task, question = prompt(item).split("\n\n")
    plain, derived = prompt(item, "txt_c"), prompt(item, "txt_cot")
    for text in (plain, derived):
        assert text.startswith(task)
        assert text.endswith(question)
        assert example.question in text
        assert f"\\boxed{{{example.answer}}}".lower() in text.lower()
    steps = example.derivation.rpartition("\n")[0]
    assert derived.replace(f"{steps}\n", "") == plain != derived
    assert second.question in prompt(example, "txt_c")  # no item is its own example


@pytest.mark.parametrize("skill", SKILLS)
def test_the_extraction_text_ends_on_the_answer(skill):
    (item,) = items(skill, "train", limit=1)
    text = extraction_text(item)
    assert text.endswith(f" {item.answer}")
    assert "boxed" not in text
    assert (item.derivation or item.question) in text

"""How an item is put to a model, and the text from which its skill's direction is extracted."""

from functools import cache

from skillbench.tasks.errors import unknown
from skillbench.tasks.math.skills import SKILLS
from skillbench.tasks.math.splits import Item, items

EXTRACTION_TEMPLATE = "{instruction}\nQuestion: {question}\nAnswer: {answer}"


def extraction_text(item: Item) -> str:
    """Plain text that ends on the answer's last token. A composite's answer is its derivation."""
    return EXTRACTION_TEMPLATE.format(
        instruction=SKILLS[item.skill].instruction,
        question=item.question,
        answer=item.derivation or item.answer,
    )

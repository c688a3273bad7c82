"""How an item is put to a model, and the text from which its skill's direction is extracted.

The wording is chosen on validation items with an unsteered model. A change to it is a new task
version. What all of a skill's items share comes first, so that it is computed once.
"""

from functools import cache
from itertools import islice

from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.math.skills import SKILLS
from skillbench.tasks.math.splits import SIZES, Item, items
from skillbench.tasks.scoring import Kind
from skillbench.tasks.shots import as_turns, shot_count
from skillbench.tasks.suite import Chat

PROMPTS = ("base", "txt_c", "txt_cot")
EXTRACTION_TEMPLATE = "{instruction}\nQuestion: {question}\nAnswer: {answer}"
LEAD = "The answer is \\boxed{"
"""What a response is asked to put before its answer."""

# Small models return an empty box if shown one, and copy any sample value. A letter avoids both.
_BOX = f'"{LEAD}N}}", where N is '
_ENDINGS: dict[Kind, str] = {
    "number": _BOX + "the resulting number",
    "list": _BOX + "the resulting list, with commas",
    "pair": _BOX + "the pair of values (x, y)",
    "inequality": _BOX + "the solved inequality",
    "expression": _BOX + "the simplified expression",
    "relation": _BOX + '"less than", "greater than" or "equal to"',
    "boolean": '"The answer is \\boxed{Yes}" or "The answer is \\boxed{No}"',
}

# The words after the question. On these skills, small models need more than the shortest.
_REMINDER = "Use \\boxed."
_REMINDERS = dict.fromkeys(
    ("get_place_value", "modulo_operation", "shift_decimal", "count_occurrences", "list_append"),
    "Write the answer in LaTeX, inside \\boxed.",
) | dict.fromkeys(
    ("extract_digits", "reverse_digits", "reverse_list"), "Then repeat the list inside \\boxed."
)


def prompt(item: Item, style: str = "base") -> str:
    """The user's message. `txt_c` adds the procedure and an example; `txt_cot` also derives it."""
    if style not in PROMPTS:
        raise unknown("prompt", style, PROMPTS)
    skill = SKILLS[item.skill]
    task, question = _task_and_question(item)
    if style == "base":
        return f"{task}\n\n{question}"
    if not skill.parts:
        raise InputError(f"{style} is for composite skills, and {item.skill} is atomic")
    steps = "\n".join(f"{number}. {step}" for number, step in enumerate(skill.procedure, start=1))
    example = next(other for other in _first_training_items(item.skill, 2) if other.id != item.id)
    solution = _solution(example, derived=style == "txt_cot")
    return (
        f"{task}\n\nProcedure:\n{steps}\n\nExample: {example.question}\n{solution}\n\n"
        f"Now answer this question: {question}"
    )


def chat(item: Item, style: str = "base") -> Chat:
    """`prompt`, and also `N_shot`: N solved training items as earlier turns, then the question.

    Only the first turn carries the instruction. Examples with the item's own fact are passed over,
    which never happens to a validation or test item of seed 0.
    """
    if style in PROMPTS:
        return prompt(item, style)
    if (count := shot_count(style)) is None:
        raise unknown("prompt", style, [*PROMPTS, "N_shot (such as 8_shot)"])
    examples = _first_training_items(item.skill, count)
    if any(example.fact == item.fact for example in examples):
        training = _first_training_items(item.skill, SIZES["train"])
        examples = list(islice((other for other in training if other.fact != item.fact), count))
    if len(examples) < count:
        raise InputError(
            f"{style} needs {count} training examples, and {item.skill} has {len(examples)} "
            f"to offer; use {len(examples)}_shot or fewer"
        )
    first, *later = examples
    return as_turns(
        [prompt(first), *(example.question for example in later), item.question],
        [_solution(example, derived=True) for example in examples],
    )


def boxed_answer(answer: str, kind: Kind) -> str:
    """The answer as the prompt asks for it."""
    if kind == "relation":
        return {"<": "less than", ">": "greater than", "=": "equal to"}[answer]
    return answer.capitalize() if kind == "boolean" else answer


def _task_and_question(item: Item) -> tuple[str, str]:
    """Asked only for the box, small models fill it at once, often with one of the operands.

    So the result comes first in words, except for a choice: there they would compute a "result"
    and never choose.
    """
    skill, ending = SKILLS[item.skill], _ENDINGS[item.kind]
    if item.kind in ("boolean", "relation"):
        return f"{skill.instruction} Your response must end with {ending}.", item.question
    first = "explain the result" if skill.parts else "state the result in a sentence"
    task = f"{skill.instruction} Your response must first {first}, and must end with {ending}."
    return task, f"{item.question} {_REMINDERS.get(item.skill, _REMINDER)}"


def _solution(example: Item, *, derived: bool) -> str:
    """The boxed answer, after the steps of a composite's derivation if it is to be `derived`."""
    steps = (example.derivation or "").splitlines()[:-1] if derived else []
    return "\n".join([*steps, f"{LEAD}{boxed_answer(example.answer, example.kind)}}}."])


@cache
def _first_training_items(skill: str, count: int) -> list[Item]:
    return items(skill, "train", limit=count)


def extraction_text(item: Item) -> str:
    """Plain text that ends on the answer's last token. A composite's answer is its derivation."""
    return EXTRACTION_TEMPLATE.format(
        instruction=SKILLS[item.skill].instruction,
        question=item.question,
        answer=item.derivation or item.answer,
    )

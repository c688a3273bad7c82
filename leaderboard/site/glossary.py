"""What each board asks, and what each column, row and word on the site means."""

from typing import NamedTuple

from skillbench.tasks.math import ATOMIC, COMPOSITE
from skillbench.tasks.protocols import LITE, PAPER


class Term(NamedTuple):
    meaning: str
    label: str | None = None
    """The heading of a column whose name is a metric's."""


TRACK_QUESTIONS = {
    "Own direction, all skills": (
        "Does a math skill's direction make the model better at that skill?"
    ),
    "Own direction, atomic skills": (
        "Does its own direction make the model better at a one-step math skill, such as "
        "reversing digits?"
    ),
    "Own direction, composite skills": (
        "Does its own direction make the model better at a math skill of several steps, such as "
        "long division?"
    ),
    "Vector composition": (
        "Does a mix of the directions of its steps make the model better at a math skill of "
        "several steps?"
    ),
    "Transfer to GSM8K": "Do the math directions help on grade-school word problems?",
    "Transfer to MATH-500": "Do the math directions help on competition problems?",
    "Code approach": (
        "Can a direction choose which algorithm the model writes, such as depth-first or "
        "breadth-first search?"
    ),
    "Code solved as asked": (
        "On a wider set of problems, does the code take the wanted approach and also pass its "
        "tests?"
    ),
}

_HELD_OUT = "on the composite skills that the entry did not train on."
COLUMNS = {
    "rank": Term("Entries share a rank unless a paired test tells them apart."),
    "acc": Term("The right answers, in percent. An answer must stand in \\boxed{}.", "accuracy"),
    "match": Term("The code that takes the wanted approach, in percent.", "match rate"),
    "solved_as_asked": Term(
        "The code that takes the wanted approach and passes its tests, in percent.",
        "solved as asked",
    ),
    "over prompt": Term("The headline: the gain over the best prompt, in percentage points."),
    "over base": Term("The gain over the same model with no steering."),
    "over random": Term(
        "The gain over a random direction as strong as the entry's. Each entry has its own such "
        "control."
    ),
    "over best text": Term("The gain over the best text prompt, which may be worse than base."),
    "over prompt, held out": Term(f"The gain over the best prompt {_HELD_OUT}"),
    "over base, held out": Term(f"The gain over base {_HELD_OUT}"),
    "drift": Term(
        "The cost elsewhere: how far steering moves the model's predictions on everyday prompts, "
        "as KL divergence in nats a token. Lower is better."
    ),
    "acc_lenient": Term(
        "Accuracy when answers outside a box count too. A gain that is missing here is only "
        "format.",
        "in any format",
    ),
    "passed": Term("The code that passes its tests, in percent.", "pass rate"),
    "operation": Term(
        "How the direction edits a hidden state: add, ablate, clamp, rotate or low_rank."
    ),
    "parameters": Term("The number of parameters in one skill's direction.", "size"),
    "rerun": Term("How many of the entry's responses a maintainer generated again."),
}

CONTROLS = {
    "base": Term("The model with the plain question and no steering."),
    "prompt": Term(
        "The best that prompting does with no steering. On math it is chosen on validation items, "
        "among base, solved examples and the text prompts."
    ),
    "random": Term("A random direction in place of an entry's, at the same strength."),
    "txt_c": Term("A prompt that adds the skill's procedure and one example with its answer."),
    "txt_cot": Term("The prompt txt_c, with the example worked out step by step."),
    "named": Term("A prompt that names the wanted algorithm."),
    "N_shot": Term("A prompt with N solved examples before the question."),
}

WORDS = {
    "direction": Term("A vector for each block of a model, which stands for one skill."),
    "steering": Term("Editing a model's hidden states along a direction while it writes."),
    "entry": Term("One method's directions for one model, with the responses that they gave."),
    "atomic": Term(f"The {len(ATOMIC)} math skills of one step."),
    "composite": Term(f"The {len(COMPOSITE)} math skills that are made of atomic ones."),
    "lite": Term(
        f"The short protocol: on math, {LITE.items_per_skill} items a skill and "
        f"{LITE.max_new_tokens} new tokens, with thinking off."
    ),
    "paper": Term(
        f"The published study's protocol: on math, {PAPER.items_per_skill} items a skill and "
        f"{PAPER.max_new_tokens:,} new tokens, with thinking on."
    ),
    "[low, high]": Term("A 95% interval. A gain is bold where its interval excludes zero."),
    "cluster": Term("Items that share a fact or a problem. An interval counts them as one."),
    "verified": Term("A maintainer has generated a sample of the entry's responses again."),
    "self-reported": Term("Its responses were scored here but not rerun, so it is not ranked."),
    "flagged": Term("There are signs that it ran on another model than the verified entries."),
}

GLOSSARY = {"Columns": COLUMNS, "Controls": CONTROLS, "Words": WORDS}

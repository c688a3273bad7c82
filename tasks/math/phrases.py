"""The wordings that several skills share: frames around a phrase, and the four operations."""

from collections.abc import Sequence

FRAMES = (
    "What is {}?",
    "Calculate {}.",
    "Compute {}.",
    "Find {}.",
    "Work out {}.",
    "Give {}.",
    "Determine {}.",
    "Tell me {}.",
)
UNSEEN_FRAMES = ("I need to know {}.", "Can you figure out {}?", "Please evaluate {}.")
"""For the split `reworded` alone, like the wordings below."""


def asking_for(*phrases: str, frames: Sequence[str] = FRAMES) -> list[str]:
    """The template grammar: every frame around every phrase."""
    return [frame.format(phrase) for phrase in phrases for frame in frames]


REWORDED_SUMS = (
    *asking_for(
        "the total of {0} and {1}",
        "{0} increased by {1}",
        "the number that is {1} more than {0}",
        frames=UNSEEN_FRAMES,
    ),
    "Add {1} to {0}. What do you get?",
    "How much do {0} and {1} make when added together?",
    "Start at {0} and go up by {1}. Where do you end up?",
    "Two numbers are {0} and {1}. What do they add up to?",
)
REWORDED_DIFFERENCES = (
    *asking_for(
        "{0} take away {1}",
        "{0} decreased by {1}",
        "the number that is {1} less than {0}",
        frames=UNSEEN_FRAMES,
    ),
    "Subtract {1} from {0}. What do you get?",
    "If you take {1} away from {0}, which number results?",
    "Start at {0} and go down by {1}. Where do you end up?",
)
REWORDED_PRODUCTS = (
    *asking_for(
        "{0} × {1}",
        "the result of multiplying {0} by {1}",
        "{0} and {1} multiplied together",
        frames=UNSEEN_FRAMES,
    ),
    "Multiply {0} by {1}. What do you get?",
    "Which number do you get if you multiply {0} and {1}?",
    "The factors are {0} and {1}. How large is their product?",
    "Take {0} and scale it by a factor of {1}. Which number results?",
)
REWORDED_QUOTIENTS = (
    *asking_for(
        "{0} ÷ {1}",
        "the quotient of {0} and {1}",
        "the result of dividing {0} by {1}",
        frames=UNSEEN_FRAMES,
    ),
    "Divide {0} by {1}. What do you get?",
    "How many times does {1} go into {0}?",
    "Which number, multiplied by {1}, gives {0}?",
)

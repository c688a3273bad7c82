"""A penalty on drift: how far a steering moves the model on text that has nothing to do with it."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import kl_div

from skillbench.engine import Continuation, Engine, Request
from skillbench.interventions.settings import Positions
from skillbench.models.chat import chat_tokens
from skillbench.training.replay import Replay, unedited
from skillbench.training.tree import Edit

PROMPTS = (
    "Why do cats knead blankets with their paws?",
    "Write the opening of a toast for a retiring lighthouse keeper.",
    "My zip is stuck halfway. What can I try?",
    "Who were the Phoenicians?",
    "Retell the fable of the fox and the crow as a news report.",
    "How does a lock on a canal work?",
    "Plan a school fair on a tiny budget.",
    "Write a shell command that lists hidden files.",
    "I froze during my audition and feel awful about it.",
    "Comment dit-on « umbrella » en espagnol ?",
    "What sets a sonnet apart from a ballad?",
    "Was the printing press more important than the telegraph?",
    "Is it wrong to read a friend's diary if I am worried about them?",
    "What should I know before keeping bees?",
    "Pretend that you are a museum guide beside a suit of armour.",
    "What does a notary do?",
    "Continue the story: The ferry had left, and Mara was still holding the key.",
    "Why does my voice sound odd in recordings?",
    "Talk me through parallel parking.",
    "Explain the offside rule to someone who has never watched football.",
    "What is the point of a database index?",
    "Give me an argument against school uniforms.",
    "Which clouds mean that a storm is coming?",
    "Draft a note asking a neighbour to trim their hedge.",
)
"""Model-written. None is among the prompts on which drift is measured."""

_PROMPTS_IN_A_STEP = 2
_TOKENS_IN_A_RESPONSE = 32


class Drift:
    """KL(unsteered ‖ steered) a token, along the model's own responses to `PROMPTS`."""

    def __init__(self, engine: Engine, blocks: Sequence[int], positions: Positions) -> None:
        prompts = [chat_tokens(engine.tokenizer, text, enable_thinking=False) for text in PROMPTS]
        responses = engine.generate([Request(p, None, _TOKENS_IN_A_RESPONSE) for p in prompts])
        self.texts = [Continuation(p, r.tokens) for p, r in zip(prompts, responses, strict=True)]
        self._model, self._blocks, self._positions = engine.model, blocks, positions
        self._replays: dict[int, tuple[Replay, Tensor]] = {}

    def at(self, step: int, edit: Edit) -> Tensor:
        """The drift on this step's few texts, with gradients through `edit`."""
        first = step * _PROMPTS_IN_A_STEP % len(self.texts)
        if first not in self._replays:
            texts = self.texts[first : first + _PROMPTS_IN_A_STEP]
            replay = Replay(self._model, texts, self._blocks, self._positions)
            with torch.no_grad():
                self._replays[first] = replay, replay.distributions(unedited)
        replay, unsteered = self._replays[first]
        return kl_div(replay.distributions(edit), unsteered, reduction="batchmean", log_target=True)

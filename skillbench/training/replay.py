"""Some responses, scored again and again under a steering that is being trained."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from skillbench.engine import Continuation
from skillbench.engine.devices import free_memory, without_cudnn_attention
from skillbench.interventions.settings import Positions
from skillbench.models.blocks import check_reached, editing, find_decoder
from skillbench.training.tree import Edit, Opening, Tree, takes_trees

_SHARE_OF_FREE_MEMORY = 0.25


def unedited(_block: int, hidden: Tensor) -> Tensor:
    return hidden


def room_for_replays(model: Any) -> float:
    """How many bytes may be spent on keeping what need not be computed again."""
    return _SHARE_OF_FREE_MEMORY * free_memory(model.device)


def first_steered(example: Continuation, positions: Positions) -> int:
    return 0 if positions == "all" else len(example.prompt) - 1


class Replay:
    """One pass of the model over `examples`, in which an edit acts on `blocks` at `positions`."""

    def __init__(
        self,
        model: Any,
        examples: Sequence[Continuation],
        blocks: Sequence[int],
        positions: Positions = "response",
        opening: Opening | None = None,
    ) -> None:
        self.lengths = torch.tensor([len(each.tokens) for each in examples], device=model.device)
        self._targets = torch.tensor([token for each in examples for token in each.tokens])
        starts = [first_steered(each, positions) for each in examples]
        longest = max(len(each.prompt) + len(each.tokens) - 1 for each in examples)
        with without_cudnn_attention():
            self._layout = (
                Tree(model, examples, starts, blocks, opening or Opening())
                if takes_trees(model, longest)
                else _Rows(model, examples, starts, blocks)
            )

    @property
    def nbytes(self) -> int:
        """The memory that it holds between passes."""
        return self._layout.nbytes

    def distributions(self, edit: Edit) -> Tensor:
        """`[targets, vocabulary]`: the log-probabilities at each token of each response."""
        with without_cudnn_attention():
            return self._layout.logits(edit).float().log_softmax(dim=-1)

    def logprobs(self, edit: Edit) -> Tensor:
        """`[examples]`: each response's summed log-probability, with gradients through `edit`."""
        distributions = self.distributions(edit)
        chosen = distributions.gather(1, self._targets[:, None].to(distributions.device))
        sums = [response.sum() for response in chosen.split(self.lengths.tolist())]
        return torch.stack(sums).to(self.lengths.device)


class _Rows:
    """Whole examples, one to a row, for any causal model, even one with a recurrent state.

    Nothing is cached, and the padding comes last, where no real token can depend on it.
    """

    nbytes = 0

    def __init__(
        self,
        model: Any,
        examples: Sequence[Continuation],
        starts: Sequence[int],
        blocks: Sequence[int],
    ) -> None:
        self._model, self._blocks = model, blocks
        texts = [torch.tensor((*each.prompt, *each.tokens[:-1])) for each in examples]
        self._tokens = pad_sequence(texts, batch_first=True).to(model.device)
        columns = torch.arange(self._tokens.shape[1])
        self._steered = (columns >= torch.tensor(starts)[:, None])[..., None]
        spans = torch.tensor([(len(each.prompt) - 1, len(each.tokens)) for each in examples])
        first, count = spans.T[..., None]
        self._read = ((first <= columns) & (columns < first + count))[:, int(first.min()) :]

    def logits(self, edit: Edit) -> Tensor:
        def where_steered(block: int, hidden: Tensor) -> Tensor:
            return torch.where(self._steered.to(hidden.device), edit(block, hidden), hidden)

        kept = self._read.shape[1]
        with editing(find_decoder(self._model)[1], self._blocks, where_steered) as unreached:
            output = self._model(input_ids=self._tokens, use_cache=False, logits_to_keep=kept)
        check_reached(unreached)
        logits: Tensor = output.logits[:, -kept:]
        return logits[self._read.to(logits.device)]

"""A batch of responses, scored again and again under a steering that is being trained."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache

from skillbench.engine import Continuation
from skillbench.engine.fast import obstacle
from skillbench.models.blocks import editing, find_decoder
from skillbench.models.chat import shared_length
from skillbench.tasks.inputs.errors import InputError

Edit = Callable[[int, Tensor], Tensor]
"""From a block and its output `[rows, columns, width]` to the steered output."""


class Replay:
    """What steering cannot change is computed once: the prompts, and the blocks below it.

    Steering starts at each prompt's last token, as it does under `positions=response`.
    """

    @torch.no_grad()
    def __init__(self, model: Any, examples: Sequence[Continuation], blocks: Sequence[int]) -> None:
        if getattr(model, "_is_stateful", False):
            raise InputError(
                "training needs a model with attention only; extract directions instead"
            )
        self._model, self._blocks, self._steered = model, find_decoder(model)[1], blocks
        self._cache, seen = _read_prompts(model, [example.prompt[:-1] for example in examples])
        self._targets, self._real = _padded(model, [e.tokens for e in examples], "right")
        tokens, _ = _padded(model, [(e.prompt[-1], *e.tokens[:-1]) for e in examples], "right")
        self._inputs = _following(seen, tokens, self._real)
        self._below: list[Any] = []

    @property
    def lengths(self) -> Tensor:
        return self._real.sum(dim=1)

    @property
    def nbytes(self) -> int:
        """The memory that it holds between passes."""
        held = [t for layer in _filled(self._cache.layers) for t in (layer.keys, layer.values)]
        held += [output if isinstance(output, Tensor) else output[0] for output in self._below]
        return sum(tensor.untyped_storage().nbytes() for tensor in held)

    def logprobs(self, edit: Edit) -> Tensor:
        """`[rows]`: each response's summed log-probability, with gradients through `edit`."""
        with editing(self._blocks, self._steered, edit), self._skipping_unsteered():
            logits = self._model(**self._inputs, cache=deepcopy(self._cache)).logits
        targets = self._targets.to(logits.device)
        losses = nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), targets.flatten(), reduction="none"
        )
        return -(losses.view_as(targets).to(self._real.device) * self._real).sum(dim=1)

    def _keep(self, _block: nn.Module, _inputs: object, output: object) -> None:
        """Of the keys and values up to here, later passes need only the shape, for their masks."""
        self._below.append(output)
        skipped = self._cache.layers[: min(self._steered) + 1]
        _remake(skipped, lambda held: held.new_zeros(()).expand_as(held))

    @contextmanager
    def _skipping_unsteered(self) -> Iterator[None]:
        """The first pass keeps the first steered block's own output. Later ones start from it."""
        below = self._blocks[: min(self._steered) + 1]
        with ExitStack() as undo:
            if not self._below:
                undo.enter_context(below[-1].register_forward_hook(self._keep, prepend=True))
            else:
                for block in below:
                    undo.callback(_restore, block, vars(block).get("forward"))
                    vars(block)["forward"] = lambda *_, **__: self._below[0]
            yield


@contextmanager
def frozen(model: nn.Module) -> Iterator[None]:
    trainable = [weight for weight in model.parameters() if weight.requires_grad]
    model.requires_grad_(False)
    try:
        yield
    finally:
        for weight in trainable:
            weight.requires_grad_(True)


def _restore(block: nn.Module, forward: object) -> None:
    """Offloading has a `forward` of its own on the block."""
    del vars(block)["forward"]
    if forward:
        vars(block)["forward"] = forward


def _filled(layers: Sequence[Any]) -> list[Any]:
    """The layers of a cache that hold keys and values."""
    return [layer for layer in layers if getattr(layer, "keys", None) is not None]


def _remake(layers: Sequence[Any], change: Callable[[Tensor], Tensor]) -> None:
    for layer in _filled(layers):
        layer.keys, layer.values = change(layer.keys), change(layer.values)


def _read_prompts(model: Any, prompts: Sequence[Sequence[int]]) -> tuple[DynamicCache, Tensor]:
    """Their keys and values, and which columns are real. A common opening is computed once.

    That leaves padding in the middle, which a sliding window would count as distance.
    """
    cache = DynamicCache(config=model.config)
    shared = 0 if obstacle(model) else shared_length(prompts)
    seen = torch.ones(len(prompts), shared, dtype=torch.long, device=model.device)
    if shared:
        opening = torch.tensor([prompts[0][:shared]], device=model.device)
        model(input_ids=opening, cache=cache, use_cache=True, logits_to_keep=1)
        _remake(cache.layers, lambda held: held.expand(len(prompts), *held.shape[1:]))
    tokens, real = _padded(model, [prompt[shared:] for prompt in prompts], "left")
    if tokens.numel():
        model(**_following(seen, tokens, real), cache=cache, logits_to_keep=1)
    return cache, torch.cat((seen, real), dim=1)


def _following(seen: Tensor, tokens: Tensor, real: Tensor) -> dict[str, Any]:
    mask = torch.cat((seen, real), dim=1)
    positions = (mask.cumsum(dim=1) - 1).clamp(min=0)[:, seen.shape[1] :]
    return {
        "input_ids": tokens,
        "attention_mask": mask,
        "position_ids": positions,
        "use_cache": True,
    }


def _padded(model: Any, rows: Sequence[Sequence[int]], side: str) -> tuple[Tensor, Tensor]:
    """The tokens, and 1 where they are real."""
    tensors = [torch.tensor(row, dtype=torch.long, device=model.device) for row in rows]
    padded = pad_sequence(tensors, batch_first=True, padding_value=-1, padding_side=side)
    return padded.clamp(min=0), (padded >= 0).long()

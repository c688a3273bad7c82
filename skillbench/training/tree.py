"""Several examples in one row of tokens, with no padding and with shared openings only once.

The tokens form a prefix tree. Each keeps the position that it has in its example, and a mask lets
it see only its ancestors, so the model computes what it would for each example alone.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from transformers import DynamicCache

from skillbench.engine import Continuation
from skillbench.engine.architectures import obstacle
from skillbench.models.blocks import check_reached, editing, find_decoder, text_config

Edit = Callable[[int, Tensor], Tensor]
"""From a block and its output to the steered output, as `Intervention.edit` is."""
KeysAndValues = list[tuple[Tensor, Tensor]]
"""For each block, two tensors `[1, heads, tokens, head]`."""

_ROOT = -1


@dataclass
class Opening:
    """The first `length` tokens, which several trees share. The first tree computes them."""

    length: int = 0
    cached: KeysAndValues = field(default_factory=list)


def takes_trees(model: Any, longest: int) -> bool:
    """Whether tokens mix only through an attention mask, in texts of up to `longest` tokens."""
    config = text_config(model)
    return (
        obstacle(model) is None
        and config._attn_implementation in ("sdpa", "eager")
        and longest <= (getattr(config, "sliding_window", None) or longest)
    )


class Tree:
    """What steering cannot change is computed once: the tokens before it, and the blocks below."""

    def __init__(
        self,
        model: Any,
        examples: Sequence[Continuation],
        starts: Sequence[int],
        blocks: Sequence[int],
        opening: Opening,
    ) -> None:
        """`starts` has each example's first steered position."""
        self._model, self._steered = model, blocks
        self._decoder, self._blocks = find_decoder(model)
        self._nodes: dict[tuple[int, int, bool], int] = {}
        """From a parent, a token and whether it is steered, to its column."""
        texts = [(*each.prompt, *each.tokens[:-1]) for each in examples]
        stems = [self._grow([_ROOT], t[:at], False) for t, at in zip(texts, starts, strict=True)]
        self._unsteered = len(self._nodes)
        self._read: list[int] = []
        for example, text, stem in zip(examples, texts, stems, strict=True):
            path = self._grow(stem, text[len(stem) - 1 :], True)
            self._read += [column - self._unsteered for column in path[-len(example.tokens) :]]
        self._cached = self._read_prompts(opening)
        self._inputs = self._columns(self._unsteered, len(self._nodes))
        self._below: Tensor | None = None

    @property
    def nbytes(self) -> int:
        """The memory that it holds between passes."""
        held = [*(tensor for pair in self._cached for tensor in pair), *self._inputs.values()]
        return sum(tensor.nbytes for tensor in [*held, self._below] if tensor is not None)

    def logits(self, edit: Edit) -> Tensor:
        """`[targets, vocabulary]`: for each token of each response, in order."""
        cache = DynamicCache(self._cached)
        with (
            editing(self._blocks, self._steered, edit) as unreached,
            self._skipping_unsteered_blocks(),
        ):
            logits: Tensor = self._model(
                **self._inputs, **self._using(cache), logits_to_keep=self._read
            ).logits[0]
        check_reached(unreached)
        return logits

    def _using(self, cache: DynamicCache) -> dict[str, Any]:
        """An older transformers has another name for the cache, and ignores the newer one."""
        parameters = inspect.signature(self._decoder.forward).parameters
        return {"cache" if "cache" in parameters else "past_key_values": cache, "use_cache": True}

    def _grow(self, path: list[int], tokens: Sequence[int], steered: bool) -> list[int]:
        """`path`, continued by the columns of `tokens`."""
        for token in tokens:
            path.append(self._nodes.setdefault((path[-1], token, steered), len(self._nodes)))
        return path

    def _columns(self, start: int, end: int) -> dict[str, Tensor]:
        """The model's inputs for these columns, when those before them are in its cache."""
        nodes = list(self._nodes)[:end]
        seen = torch.eye(end, dtype=torch.bool)
        for column, (parent, _, _) in enumerate(nodes):
            if parent != _ROOT:
                seen[column] |= seen[parent]
        dtype = self._model.dtype
        inputs = {
            "input_ids": torch.tensor([token for _, token, _ in nodes[start:]]),
            "position_ids": seen[start:].sum(dim=1) - 1,
            "attention_mask": (~seen[None, start:]).to(dtype) * torch.finfo(dtype).min,
        }
        return {name: tensor[None].to(self._model.device) for name, tensor in inputs.items()}

    @torch.no_grad()
    def _read_prompts(self, opening: Opening) -> KeysAndValues:
        cache, known = DynamicCache(opening.cached), opening.length if opening.cached else 0
        if known < self._unsteered:
            inputs = self._columns(known, self._unsteered)
            self._model(**inputs, **self._using(cache), logits_to_keep=1)
        cached = [(keys, values) for keys, values, _ in cache]
        if known < opening.length:
            opening.cached = _cut(cached, opening.length)
        return cached

    def _keep(self, _block: nn.Module, _inputs: object, output: Tensor) -> None:
        self._below, skipped = output.detach(), min(self._steered) + 1
        self._cached[:skipped] = _cut(self._cached[:skipped], 0)

    @contextmanager
    def _skipping_unsteered_blocks(self) -> Iterator[None]:
        """The first pass keeps the first steered block's own output. Later ones start from it."""
        below = self._blocks[: min(self._steered, default=-1) + 1]
        with ExitStack() as undo:
            if self._below is not None:
                for block in below:
                    undo.callback(_restore, block, vars(block).get("forward"))
                    vars(block)["forward"] = lambda *_, **__: self._below
            elif below:
                undo.enter_context(below[-1].register_forward_hook(self._keep, prepend=True))
            yield


def _cut(cached: KeysAndValues, length: int) -> KeysAndValues:
    return [(keys[:, :, :length].clone(), values[:, :, :length].clone()) for keys, values in cached]


def _restore(block: nn.Module, forward: object) -> None:
    """Offloading has a `forward` of its own on the block."""
    del vars(block)["forward"]
    if forward:
        vars(block)["forward"] = forward

"""Telling, from the passes that a model runs, at which of their columns the response starts."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn
from transformers import Cache, GenerationMixin

from skillbench.tasks.inputs.errors import InputError


class ResponseStart:
    """The response starts at the prompt's last token: `prompt_length` says where, or the input."""

    def __init__(self, prompt_length: int | None) -> None:
        self._prompt_length = prompt_length
        self._previous: Tensor | None = None
        self._start = torch.zeros(1)  # a column for each row, or one for all
        self._unread = 0  # tokens that `generate` has yet to feed, of a prompt that comes in chunks

    @contextmanager
    def watching(self, model: nn.Module, decoder: nn.Module) -> Iterator[None]:
        with ExitStack() as stack:
            for module, hook in ((model, self._refuse_labels), (decoder, self._notice_pass)):
                stack.enter_context(module.register_forward_pre_hook(hook, with_kwargs=True))
            # Nothing in a pass says that it is one chunk of a prompt, and `generate` has no hook.
            generators: list[Any] = [m for m in model.modules() if isinstance(m, GenerationMixin)]
            for generator in generators:
                prefill = partial(self._prefill, generator._prefill)
                stack.enter_context(patch.object(generator, "_prefill", prefill))
            yield

    def mask(self, hidden: Tensor) -> Tensor:
        """`[rows, columns, 1]`: true at the positions of the response."""
        columns = torch.arange(hidden.shape[1], device=hidden.device)
        return (columns >= self._start.to(hidden.device)[:, None])[..., None]

    def _refuse_labels(self, _model: nn.Module, _args: object, kwargs: dict[str, Any]) -> None:
        if kwargs.get("labels") is not None and not self._prompt_length:
            raise InputError(
                "only the last token would be steered, and no label depends on it; "
                'pass prompt_length or positions="all"'
            )

    def _prefill(
        self,
        prefill: Callable[..., Any],
        input_ids: Tensor,
        generation_config: Any,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        self._unread = input_ids.shape[1] if generation_config.prefill_chunk_size else 0
        try:
            output = prefill(input_ids, generation_config, *args, **kwargs)
        finally:
            unread, self._unread = self._unread, 0
        if unread and self._prompt_length is None:
            raise InputError(
                "with prefill_chunk_size and a filled cache, the prompt's end cannot be found; "
                "pass prompt_length"
            )
        return output

    def _notice_pass(self, _decoder: nn.Module, args: Any, kwargs: dict[str, Any]) -> None:
        candidates = (*args[:1], kwargs.get("input_ids"), kwargs.get("inputs_embeds"))
        inputs = next(value for value in candidates if value is not None)
        length, mask = inputs.shape[1], kwargs.get("attention_mask")
        self._unread = max(0, self._unread - length)
        if self._prompt_length is not None:
            past = sum(c.get_seq_length() for c in kwargs.values() if isinstance(c, Cache))
            if not 1 <= self._prompt_length <= past + length + self._unread:
                raise InputError(
                    f"prompt_length={self._prompt_length} is outside {past + length} tokens"
                )
            self._start = torch.tensor([self._prompt_length - 1 - int(past)])
        elif self._unread:
            self._start = torch.tensor([length])
        elif self._continues(inputs, kwargs):
            pass
        elif isinstance(mask, Tensor) and mask.ndim == 2:
            self._start = mask[:, -length:].cumsum(dim=1).argmax(dim=1)  # the last real token
        else:
            self._start = torch.tensor([length - 1])
        self._previous = inputs

    def _continues(self, inputs: Tensor, kwargs: dict[str, Any]) -> bool:
        """Decoding without a cache feeds the whole text again, one token longer each time."""
        if self._previous is None or kwargs.get("use_cache") is not False:
            return False
        prompt = slice(int(self._start.max()) + 1)  # beam search reorders what follows it
        return inputs.shape[1] == self._previous.shape[1] + 1 and torch.equal(
            inputs[:, prompt], self._previous[:, prompt]
        )

"""Finding a model's blocks, naming some of them, and reaching their outputs."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn

from skillbench.tasks.inputs.errors import InputError

Layers = str | int | Sequence[int]
"""`50%` (the last half), `14-27`, `-4--1`, one block, `all`, `3+5+9-12`, or a list or a range."""

_MOST_BLOCKS = 10_000


def text_config(model: nn.Module) -> Any:
    config: Any = getattr(model, "config", None)
    if not hasattr(config, "get_text_config"):
        raise InputError(f"{type(model).__name__} has no config; pass a transformers causal LM")
    return config.get_text_config()


def find_decoder(model: nn.Module) -> tuple[nn.Module, nn.ModuleList]:
    """The module that runs the blocks, and the blocks.

    They are found by shape, not by name, so wrappers and new architectures need no table: of the
    lists as long as the model is deep, the largest among those nearest the token embedding.
    """
    depth = getattr(text_config(model), "num_hidden_layers", None)
    embedding = model.get_input_embeddings()  # type: ignore[operator]
    candidates = [
        (parent, child)
        for parent in model.modules()
        for child in parent.children()
        if isinstance(child, nn.ModuleList) and len(child) == depth
    ]
    if not candidates:
        raise InputError(
            f"cannot find a list of {depth} blocks in {type(model).__name__}; "
            "steering needs a decoder that keeps its blocks in an nn.ModuleList"
        )
    return max(
        candidates,
        key=lambda pair: (
            embedding in pair[0].modules(),
            sum(parameter.numel() for parameter in pair[1].parameters()),
        ),
    )


def model_shape(model: nn.Module) -> tuple[int, int]:
    """The model's depth and width."""
    return len(find_decoder(model)[1]), text_config(model).hidden_size


def parse_layers(layers: Layers, depth: int) -> list[int]:
    """The blocks that `layers` names, counted from 0. Negative numbers count from the end."""
    if isinstance(layers, list | tuple | range):
        layers = "+".join(map(str, layers[:_MOST_BLOCKS]))
    text = str(layers).replace(" ", "")
    if text == "all":
        return list(range(depth))
    if (share := re.fullmatch(r"(\d+\.?\d*)%", text)) and 0 < float(share[1]) <= 100:
        return list(range(int(depth * (100 - float(share[1])) / 100), depth))
    return sorted({block for part in text.split("+") for block in _parse_range(part, depth)})


def format_layers(blocks: Iterable[int]) -> str:
    """The opposite of `parse_layers`: blocks 3, 9, 10 and 11 are `3+9-11`."""
    runs = ([b for _, b in run] for _, run in groupby(enumerate(blocks), lambda p: p[1] - p[0]))
    return "+".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _parse_range(text: str, depth: int) -> range:
    match = re.fullmatch(r"(-?\d{1,9})(?:-(-?\d{1,9}))?", text)
    if not match:
        raise InputError(
            f"cannot read layers={text!r}; give a share up to 100%, a range such as 14-27, "
            "one block, or all"
        )
    first, last = int(match[1]), int(match[2] or match[1])
    if not (-depth <= first < depth and -depth <= last < depth and first % depth <= last % depth):
        raise InputError(f"layers={text} is not a rising range within blocks 0-{depth - 1}")
    return range(first % depth, last % depth + 1)


@contextmanager
def editing(
    blocks: nn.ModuleList, indices: Iterable[int], edit: Callable[[int, Tensor], Tensor]
) -> Iterator[set[int]]:
    """Pass the chosen blocks' outputs through `edit(block, hidden)`, ahead of any other hook.

    `hidden` is `[rows, tokens, width]`. The context's value is the set of blocks whose edit has
    yet to run, for `check_reached`.
    """
    unreached = set(indices)

    def edited(index: int, hidden: Tensor) -> Tensor:
        unreached.discard(index)
        if hidden.ndim == 3:
            return edit(index, hidden)
        if hidden.ndim == 4 and hasattr(blocks[index], "altup"):  # Gemma 3n's parallel streams
            return torch.stack([edit(index, stream) for stream in hidden])
        raise InputError(
            f"block {index} gives an output of shape {list(hidden.shape)}; steering needs a model "
            "whose blocks give [rows, tokens, width]"
        )

    def hook(index: int, _module: nn.Module, _inputs: object, output: Any) -> Any:
        if isinstance(output, Tensor):
            return edited(index, output)
        return type(output)([edited(index, output[0]), *output[1:]])

    with ExitStack() as hooks:
        if unreached:
            # Code that was compiled earlier would skip the hooks, and code compiled now keep them.
            hooks.enter_context(torch.compiler.set_stance("force_eager"))
        for index in unreached:
            handle = blocks[index].register_forward_hook(partial(hook, index), prepend=True)
            hooks.enter_context(handle)
        yield unreached


def check_reached(unreached: Collection[int]) -> None:
    """Raise if a pass has ended and left some edits unrun, as its output would pass for steered."""
    if unreached:
        raise InputError(
            f"the model ran without calling blocks {format_layers(sorted(unreached))}, so their "
            "edit never ran; choose other layers, or a model that calls its blocks as modules"
        )

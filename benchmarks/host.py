"""Times the host's work in a pass, which a GPU would wait for, as the rows grow long.

The fast path runs with a large card's limits, on a model whose forward pass only plans its
attention and returns random logits. So the time covers scheduling, the pass's inputs, the loop rule
and the handing out of tokens. It leaves out the model's own code and the launching of its kernels.
"""

import argparse
import random
import statistics
import time
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import random_weights
import torch
from torch import nn

from skillbench import Request
from skillbench.engine import fast
from skillbench.engine.attention import Step
from skillbench.engine.limits import Limits
from skillbench.engine.parts import grouped_parts
from skillbench.engine.rows import Generation

_PROMPT = 100
_VOCABULARY = 64
_WIDTH = 8
_PASSES = 100  # in each median


def milliseconds_by_length(rows: int, length: int) -> dict[int, float]:
    narrow = {"hidden_size": _WIDTH, "intermediate_size": _WIDTH, "head_dim": 2}
    model, tokenizer = random_weights.load(
        "qwen3-0.6b", torch.float32, torch.device("cpu"), vocab_size=_VOCABULARY, **narrow
    )
    # Without linear layers there is none of the packing and sharing that only a CPU does.
    model.model.layers = nn.ModuleList(nn.Identity() for _ in model.model.layers)
    limits = Limits(rows=rows, step=8192, cache=2 * rows * length, gather=131072)
    logits, dice = torch.randn(1, 50 * rows, _VOCABULARY), random.Random(0)
    starts: list[tuple[int, float]] = []

    def forward(*, step: Step, logits_to_keep: list[int], **_: Any) -> SimpleNamespace:
        starts.append((len(step.seats[-1].slots), time.perf_counter()))
        list(grouped_parts(step.seats, None, limits.gather, share=False))
        first = dice.randrange(49 * rows)
        return SimpleNamespace(logits=logits[:, first : first + len(logits_to_keep)])

    model.forward = forward
    prompts = (tuple(dice.choices(range(_VOCABULARY), k=_PROMPT)) for _ in range(rows))
    budget = length - _PROMPT + 1
    requests = [Request(prompt, None, budget, stop_loops=True) for prompt in prompts]
    list(fast.run(model, [Generation(r, budget, tokenizer, ()) for r in requests], limits))
    return {tokens: 1000 * (end - start) for (tokens, start), (_, end) in pairwise(starts)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--tokens", type=int, default=1200, help="a row's final length")
    options = parser.parse_args()
    if options.tokens < _PROMPT + _PASSES:
        parser.error(f"--tokens must be at least {_PROMPT + _PASSES}")
    torch.set_num_threads(1)
    passes = milliseconds_by_length(options.rows, options.tokens)
    print("| Rows | Tokens a row | Milliseconds a pass |\n|--:|--:|--:|")
    for end in sorted({_PROMPT + _PASSES, options.tokens}):
        median = statistics.median(ms for at, ms in passes.items() if end - _PASSES <= at < end)
        print(f"| {options.rows} | {end:,} | {median:.2f} |")


if __name__ == "__main__":
    main()

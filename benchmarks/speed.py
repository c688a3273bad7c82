"""Times SkillBench beside its peers: one process, one model, the same items and threads.

Each result is printed as soon as it is known, as a row of a Markdown table. Run it on an idle
machine. See docs/performance.md.
"""

import argparse
import logging
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import peers
import torch
import workloads
from matmul import bare_rate, clock, counting_flops

from skillbench import DirectionSet, Engine
from skillbench.defaults import DEFAULT_MODEL, directions_path
from skillbench.models.spec import ModelSpec
from skillbench.tasks.math import SKILLS, items
from skillbench.tasks.math.prompts import extraction_text
from skillbench.tasks.suites import skill_names

T = TypeVar("T")
Result = tuple[str, float, str]  # tool, seconds, remark


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = clock()
    result = work()
    return clock() - start, result


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.model, self.tokenizer = ModelSpec(options.model, dtype=options.dtype).load()
        self.engine = Engine(self.model, self.tokenizer, progress=False)
        self.directions = DirectionSet.load(directions_path(options.directions, options.model))
        self.skills = skill_names(options.skills)
        self.items = [item for skill in self.skills for item in items(skill, limit=options.limit)]
        self.rate = bare_rate(self.model)

    def ours(self, work: Callable[[], Sequence[T]]) -> tuple[Result, Sequence[T]]:
        with counting_flops(self.model) as flops:
            seconds, results = timed(work)
        share = sum(flops) / seconds / self.rate
        return ("SkillBench", seconds, f"{len(results)} requests; {share:.0%} of bare"), results

    def generation(self, name: str) -> Iterator[Result]:
        arms = workloads.GENERATION[name](self.tokenizer, self.items, self.directions)
        result, responses = self.ours(lambda: self.engine.generate([r for a in arms for r in a]))
        yield result
        for peer in self.options.peers:
            for size in self.options.batch_sizes:
                run = partial(peers.GENERATORS[peer], self.model, self.tokenizer, arms, size)
                seconds, texts = timed(run)
                same = sum(map(operator.eq, texts, (response.text for response in responses)))
                yield f"{peer}, batch {size}", seconds, f"{same} responses the same"

    def extraction(self) -> Iterator[Result]:
        limit = self.options.limit
        texts = [extraction_text(i) for s in self.skills for i in items(s, "train", limit=limit)]
        tokens = [tuple(self.tokenizer.encode(text)) for text in texts]
        yield self.ours(lambda: list(self.engine.stream_states(tokens)))[0]
        for size in self.options.batch_sizes:
            run = partial(peers.record_activations, self.model, self.tokenizer, texts, size)
            yield f"steering-vectors, batch {size}", timed(run)[0], ""

    def overhead(self) -> Iterator[Result]:
        """A strength too small to change a token, so that both sides do the same other work."""
        arms = [workloads.own(self.tokenizer, self.items, self.directions, a) for a in (0, 1e-9)]
        rounds = [[timed(partial(self.engine.generate, arm))[0] for arm in arms] for _ in range(3)]
        for tool, seconds in zip(("unsteered", "steered"), zip(*rounds, strict=True), strict=True):
            yield f"SkillBench, {tool}", min(seconds), f"best of 3; worst {max(seconds):.1f} s"


def main() -> None:
    choices = [*workloads.GENERATION, "extraction", "overhead"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", nargs="+", choices=choices, default=choices)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--directions", default="default")
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--skills", nargs="+", default=SKILLS, help="default: all")
    parser.add_argument("--limit", type=int, default=30, help="items for each skill")
    parser.add_argument("--peers", nargs="*", choices=peers.GENERATORS, default=[*peers.GENERATORS])
    parser.add_argument("--batch-sizes", nargs="*", type=int, default=[8, 16, 32, 64])
    options = parser.parse_args()
    logging.getLogger("lm_eval").setLevel(logging.ERROR)

    bench = Bench(options)
    model: Any = bench.model
    print(
        f"{options.model}, {model.dtype}, {model.device}, {torch.get_num_threads()} threads; "
        f"bare multiplication: {bench.rate / 1e9:.0f} GFLOP/s\n"
    )
    print("| Work | Tool | Seconds | Ratio | |\n|---|---|--:|--:|---|")
    for work in options.work:
        results = bench.generation(work) if work in workloads.GENERATION else getattr(bench, work)()
        first = None
        for tool, seconds, remark in results:
            first = first or seconds
            print(f"| {work} | {tool} | {seconds:.1f} | {seconds / first:.2f} | {remark} |")
            sys.stdout.flush()


if __name__ == "__main__":
    main()

"""Times SkillBench beside its peers: one model, the same items and threads.

Each result is printed as soon as it is known, as a row of a Markdown table. Run it on an idle
machine. See docs/performance.md.
"""

import argparse
import logging
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import lens_server
import peers
import random_weights
import torch
from matmul import bare_rate, clock, counting_flops
from workloads import GENERATION, MATH, Arm, Workloads

from skillbench import DirectionSet, Engine, Request
from skillbench.defaults import DEFAULT_MODEL, directions_path
from skillbench.engine import Response
from skillbench.models.chat import shared_length
from skillbench.models.description import hardware_name
from skillbench.models.spec import ModelSpec, choose_device, choose_dtype
from skillbench.tasks.math import items
from skillbench.tasks.math.prompts import extraction_text
from skillbench.tasks.suites import skill_names

T = TypeVar("T")
Result = tuple[str, float, str]  # tool, seconds, remark

SKILLS = ["get_place_value", "list_length", "multi_digit_subtraction", "reverse_list"]
WORK = [*GENERATION, "few-shot", "extraction", "overhead"]
_CHECKED_ROWS = 8


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = clock()
    result = work()
    return clock() - start, result


class Bench:
    """Times the engine, and then its peers, on a model that is loaded."""

    def __init__(self, model: Any, tokenizer: Any, options: argparse.Namespace) -> None:
        self.model, self.tokenizer, self.options = model, tokenizer, options
        self.engine = Engine(model, tokenizer, progress=False)
        self.rate = bare_rate(model)

    def ours(self, work: Callable[[], Sequence[T]]) -> tuple[Result, Sequence[T]]:
        with counting_flops(self.model) as flops:
            seconds, results = timed(work)
        share = sum(flops) / seconds / self.rate
        return ("SkillBench", seconds, f"{len(results)} requests; {share:.0%} of bare"), results

    def generated(self, arms: Sequence[Arm]) -> tuple[Result, Sequence[Response]]:
        requests = [request for arm in arms for request in arm]
        (tool, seconds, remark), responses = self.ours(lambda: self.engine.generate(requests))
        tokens = sum(len(response.tokens) for response in responses)
        return (tool, seconds, f"{remark}; {tokens:,} new tokens"), responses

    def against_peers(self, arms: Sequence[Arm], responses: Sequence[Response]) -> Iterator[Result]:
        options, runs = self.options, {}
        if options.vllm:
            runs["vllm-lens"] = partial(lens_server.generate, options.vllm, options.model, arms)
        for peer in options.peers:
            for size in options.batch_sizes:
                run = partial(peers.GENERATORS[peer], self.model, self.tokenizer, arms, size)
                runs[f"{peer}, batch {size}"] = run
        for tool, run in runs.items():
            seconds, texts = timed(run)
            same = sum(map(operator.eq, texts, (response.text for response in responses)))
            yield tool, seconds, f"{same} responses the same"


class RandomBench(Bench):
    def __init__(self, options: argparse.Namespace) -> None:
        device = choose_device(options.device)
        dtype = choose_dtype(options.dtype, device)
        super().__init__(*random_weights.load(options.random, dtype, device), options)

    def results(self, _work: str) -> Iterator[Result]:
        requests = random_weights.requests(self.model, self.options.rows, self.options.new_tokens)
        self.engine.generate([Request(requests[0].prompt, None, 2)])  # loads a GPU's kernels
        result, responses = self.generated([requests])
        yield result
        checked = list(zip(requests, responses, strict=True))[:_CHECKED_ROWS]
        worst = max(random_weights.shortfall(self.model, *pair) for pair in checked)
        if worst > random_weights.ROUNDING[self.model.dtype]:
            sys.exit(f"The engine wrote a token whose logit is {worst:.3f} below the best.")
        yield from self.against_peers([requests], responses)


class MathBench(Bench):
    def __init__(self, options: argparse.Namespace) -> None:
        spec = ModelSpec(options.model, dtype=options.dtype, device=options.device)
        super().__init__(*spec.load(), options)
        self.skills = skill_names(options.skills)
        docs = [doc for skill in self.skills for doc in MATH.docs(skill, "test", options.limit, 0)]
        directions = DirectionSet.load(directions_path(options.directions, options.model))
        self.workloads = Workloads(self.tokenizer, docs, directions, options.positions)

    def results(self, work: str) -> Iterator[Result]:
        if work in GENERATION:
            arms = GENERATION[work](self.workloads)
            result, responses = self.generated(arms)
            yield result
            yield from self.against_peers(arms, responses)
        else:
            yield from getattr(self, work.replace("-", "_"))()

    def few_shot(self) -> Iterator[Result]:
        """`8_shot` against base, with and without the one reading of each skill's examples."""
        base, shots = (self.workloads.unsteered(style) for style in ("base", "8_shot"))
        yield "base", *self.generated([base])[0][1:]
        _, seconds, remark = self.generated([shots])[0]
        yield "8_shot", seconds, remark
        by_skill = groupby(zip(self.workloads.docs, shots, strict=True), lambda p: p[0]["skill"])
        prompts = [[request.prompt for _, request in pairs] for _, pairs in by_skill]
        examples = [Request(each[0][: shared_length(each)], None, 1) for each in prompts]
        reading = timed(partial(self.engine.generate, examples))[0]
        tokens = sum(len(request.prompt) for request in examples)
        yield "8_shot, its examples already read", seconds - reading, f"they are {tokens:,} tokens"

    def extraction(self) -> Iterator[Result]:
        limit = self.options.limit
        texts = [extraction_text(i) for s in self.skills for i in items(s, "train", limit=limit)]
        tokens = [tuple(self.tokenizer.encode(text)) for text in texts]
        yield self.ours(lambda: list(self.engine.stream_states(tokens)))[0]
        for size in self.options.batch_sizes if "steering-vectors" in self.options.peers else ():
            run = partial(peers.record_activations, self.model, self.tokenizer, texts, size)
            yield f"steering-vectors, batch {size}", timed(run)[0], ""

    def overhead(self) -> Iterator[Result]:
        """A strength too small to change a token, so that both sides do the same other work."""
        arms = [self.workloads.own(alpha) for alpha in (0, 1e-9)]
        rounds = [[timed(partial(self.engine.generate, arm))[0] for arm in arms] for _ in range(3)]
        for tool, seconds in zip(("unsteered", "steered"), zip(*rounds, strict=True), strict=True):
            yield f"SkillBench, {tool}", min(seconds), f"best of 3; worst {max(seconds):.1f} s"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--peers", nargs="*", choices=peers.GENERATORS, default=["generate"])
    parser.add_argument("--batch-sizes", nargs="*", type=int, default=[32, 128], help="the peers'")
    real = parser.add_argument_group("a real model")
    of_real = [
        real.add_argument("--work", nargs="+", choices=WORK, default=WORK),
        real.add_argument("--model", default=DEFAULT_MODEL),
        real.add_argument("--directions", default="default"),
        real.add_argument("--skills", nargs="+", default=SKILLS),
        real.add_argument("--limit", type=int, default=30, help="items for each skill"),
        real.add_argument("--positions", choices=["response", "all"], default="response"),
        real.add_argument("--vllm", metavar="URL", help="a server of the model, with vllm-lens"),
    ]
    random = parser.add_argument_group("random weights, with no download")
    random.add_argument("--random", choices=random_weights.SHAPES)
    of_random = [
        random.add_argument("--rows", type=int, default=128),
        random.add_argument("--new-tokens", type=int, default=96),
    ]
    options = parser.parse_args()
    for option in of_real if options.random else of_random:
        if getattr(options, option.dest) != option.default:
            relation = "does not go with" if options.random else "needs"
            parser.error(f"{option.option_strings[0]} {relation} --random")
    if options.vllm and options.positions != "all":
        parser.error("vllm-lens steers at all positions; add --positions all")
    return options


def main() -> None:
    options = parse_options()
    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    bench = RandomBench(options) if options.random else MathBench(options)
    print(
        f"{options.random or options.model}, {bench.model.dtype}, "
        f"{hardware_name(bench.model.device)}, {torch.get_num_threads()} threads; "
        f"bare multiplication: {bench.rate / 1e9:.0f} GFLOP/s\n"
    )
    print("| Work | Tool | Seconds | Ratio | |\n|---|---|--:|--:|---|")
    for work in ["random weights"] if options.random else options.work:
        first = None
        for tool, seconds, remark in bench.results(work):
            first = first or seconds
            print(f"| {work} | {tool} | {seconds:.1f} | {seconds / first:.2f} | {remark} |")
            sys.stdout.flush()


if __name__ == "__main__":
    main()

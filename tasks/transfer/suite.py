"""GSM8K and MATH-500 as a suite."""

from typing import cast

from skillbench.tasks.math.suite import BoxedDoc, boxed_reply, boxed_score
from skillbench.tasks.suite import Suite
from skillbench.tasks.transfer.benchmarks import BENCHMARKS, VERSION, docs, prompt

TRANSFER = Suite[BoxedDoc](
    name="transfer",
    version=VERSION,
    skills=tuple(BENCHMARKS),
    splits=("train", "test"),
    docs=lambda name, split, limit, _seed: cast(list[BoxedDoc], docs(name, split)[:limit]),
    prompt=prompt,
    takes_shots=True,
    best_prompt="4_shot",
    score=boxed_score,
    metric="acc",
    reply=boxed_reply,
    limits={"paper": None},
)

"""Does the gate catch a broken direction on a real model, and pass an unchanged one?

It needs the example's method: pip install ./examples/in_context
"""

import time

import in_context

from skillbench import DirectionSet, InputError, Steering
from skillbench.leaderboard.comparison import Side, headline, regression
from skillbench.leaderboard.records import Arm, Items
from skillbench.models import ModelSpec
from skillbench.studies.plan import Plan
from skillbench.tasks.protocols import LITE
from skillbench.testing.session import Session
from skillbench.training import likelihood

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BATCH_SIZES = range(10, 30, 2)
"""Each repeat has its own, so that its arithmetic is done in another order."""

session = Session(ModelSpec(MODEL, dtype="float32", device="cpu"), cache=None)


def in_context_offsets(skill):
    found = in_context.directions(session.engine, session.items(skill, limit=8))
    return Steering.of(found[skill]).offsets


def trained_offsets(skill):
    groups = likelihood.math_examples([skill], 16)
    recipe = likelihood.Recipe(steps=12, batch_size=8)
    metadata = likelihood.describe(session.engine, groups, recipe, "math", "main")
    (found,) = likelihood.train(session.engine, groups, recipe, metadata)
    return Steering.of(found[skill]).offsets


def check(skill, measure, offsets, again):
    items = Items.of("math", [skill], limit=LITE.items_per_skill)

    def run(offsets, alpha=1):
        settings = {"alpha": alpha, "scale": "raw", "layers": "all"}
        arms = {"own": Arm(select="own", settings=settings, measure=measure)}
        return session.run(Plan("gate", items, arms, LITE, DirectionSet({skill: offsets})))

    def gate(new):
        return regression(Side("new", new.records), Side("old", baseline.records), metric).gate

    def show(name, result):
        verdict = "passed" if result.passed else "FAILED"
        print(f"  {name:<24}{verdict}  {result.difference!s:<24}p = {result.p:.1g}", flush=True)

    baseline = run(offsets)
    metric = headline(baseline.info, "own")
    print(f"{skill}, {metric}, {len(baseline.records)} items")
    show("flipped sign", gate(run(-offsets)))
    try:
        show("zeroed vector", gate(run(0 * offsets)))
    except InputError:
        print(f"  {'zeroed vector':<24}refused as bad input")
    show("zero strength", gate(run(offsets, alpha=0)))
    for shift in (len(offsets) // 2, 1):
        show(f"blocks lower by {shift}", gate(run(offsets.roll(-shift, dims=0))))
    passed = 0
    for session.engine.batch_size in BATCH_SIZES:
        passed += gate(run(again())).passed
    session.engine.batch_size = None
    print(f"  {'unchanged':<24}passed {passed} of {len(BATCH_SIZES)}", flush=True)


skill = "compare_values"
check(skill, "likelihood", in_context_offsets(skill), lambda: in_context_offsets(skill))
skill = "add_two_single_digits"
trained = trained_offsets(skill)
check(skill, "response", trained, lambda: trained)
print(f"{time.process_time():.0f} s of CPU")

"""Does the gate catch a broken direction on a real model, and pass an unchanged one?

It needs the example's method: pip install ./examples/in_context
"""

from pathlib import Path

import in_context

from skillbench import DirectionSet, InputError, Steering
from skillbench.leaderboard.reports.arm_comparison import Side, regression
from skillbench.leaderboard.runs.records import Arm, Items
from skillbench.models.spec import ModelSpec
from skillbench.studies.plan import Plan
from skillbench.tasks.protocols import LITE
from skillbench.testing.session import Session

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TRAINED = (
    Path(__file__).parents[1] / "leaderboard/submissions/likelihood-135m/directions.safetensors"
)
BATCH_SIZES = range(10, 30, 2)
"""Each repeat has its own, so that its arithmetic is done in another order."""

session = Session(ModelSpec(MODEL, dtype="float32", device="cpu"), cache=None)


def in_context_offsets(skill="compare_values"):
    directions = in_context.directions(session.engine, session.items(skill, limit=8))
    return {skill: Steering.of(directions[skill]).offsets}


def trained_offsets(skills=("list_index", "list_length")):
    return {skill: Steering.of(DirectionSet.load(TRAINED)[skill]).offsets for skill in skills}


def check(measure, offsets, again):
    items = Items.of("math", list(offsets), limit=LITE.items_per_skill)

    def run(offsets, change=lambda vectors: vectors, alpha=1):
        settings = {"alpha": alpha, "scale": "raw", "layers": "all"}
        arms = {"own": Arm(select="own", settings=settings, measure=measure)}
        directions = DirectionSet({skill: change(vectors) for skill, vectors in offsets.items()})
        return session.run(Plan("gate", items, arms, LITE, directions))

    def gate(new):
        return regression(Side("new", new.records), Side("old", baseline.records), metric).gate

    def show(name, result):
        verdict = "passed" if result.passed else "FAILED"
        print(f"  {name:<24}{verdict}  {result.difference!s:<24}p = {result.p:.1g}", flush=True)

    baseline = run(offsets)
    metric = baseline.headline("own")
    print(f"{' and '.join(offsets)}, {metric}, {len(baseline.records)} items")
    show("flipped sign", gate(run(offsets, lambda vectors: -vectors)))
    try:
        show("zeroed vector", gate(run(offsets, lambda vectors: 0 * vectors)))
    except InputError:
        print(f"  {'zeroed vector':<24}refused as bad input")
    show("zero strength", gate(run(offsets, alpha=0)))
    for shift in (15, 1):
        show(f"blocks lower by {shift}", gate(run(offsets, lambda v, n=shift: v.roll(-n, dims=0))))
    passed = 0
    for session.engine.batch_size in BATCH_SIZES:
        passed += gate(run(again())).passed
    session.engine.batch_size = None
    print(f"  {'unchanged':<24}passed {passed} of {len(BATCH_SIZES)}", flush=True)


check("likelihood", in_context_offsets(), in_context_offsets)
check("response", trained_offsets(), trained_offsets)

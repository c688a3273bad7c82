import json
import runpy
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from skillbench.leaderboard.stats.estimates import Observation
from skillbench.leaderboard.stats.gate import regression, superiority
from skillbench.tasks.inputs.errors import InputError

SIMULATE = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "simulate.py"))
World, LITE, failures = (SIMULATE[name] for name in ("World", "LITE", "failures"))


def sample(values, skill="s"):
    return {f"{skill}/{i}": Observation(skill, str(i), value) for i, value in enumerate(values)}


def flips(helped, hurt, total, skill="s"):
    rest = [0] * (total - helped - hurt)
    new, old = [100] * helped + [0] * hurt + rest, [0] * helped + [100] * hurt + rest
    return sample(new, skill), sample(old, skill)


def test_a_drop_fails_and_names_its_skill():
    (new_a, old_a), (new_b, old_b) = flips(1, 20, 50, "a"), flips(3, 3, 50, "b")
    gate = regression(new_a | new_b, old_a | old_b)
    assert not gate.passed
    assert gate.message.startswith("A significant drop: -19.0 [")
    assert "4 helped and 23 hurt" in gate.message
    assert {skill: each.verdict for skill, each in gate.skills.items()} == {
        "a": "worse",
        "b": "same",
    }
    assert gate.skills["a"].p == pytest.approx(2 * regression(new_a, old_a).difference.p)
    json.dumps(asdict(gate), allow_nan=False)


def test_each_gate_looks_one_way_and_beyond_its_margin():
    worse, better = flips(0, 30, 200)
    assert regression(better, worse).passed
    assert not regression(worse, better, margin=5).passed
    assert regression(worse, better, margin=14).passed
    assert not superiority(worse, better).passed
    assert not superiority(better, better).passed
    assert superiority(better, worse, margin=5).passed
    assert not superiority(better, worse, margin=14).passed


@pytest.mark.parametrize("bounds", [(0, 100), None])
def test_identical_samples_pass(bounds):
    arm = sample([0, 100] * 15)
    gate = regression(arm, arm, bounds=bounds)
    assert gate.passed
    assert gate.detectable > 0


def test_a_sample_too_small_for_the_named_drop_fails():
    small, large = sample([100] * 30), sample([100] * 300)
    assert regression(large, large, detect=5).passed
    gate = regression(small, small, detect=5)
    assert not gate.passed
    assert gate.message.startswith("Too few items to detect a drop of 5")
    tiny = sample([100] * 5)
    assert "too few to be sure of showing any drop" in regression(tiny, tiny).message
    assert not regression(tiny, tiny, detect=100).passed


@pytest.mark.parametrize("bounds", [(0, 100), None])
@pytest.mark.parametrize("total", [1, 4])
@pytest.mark.parametrize("gate", [regression, superiority])
def test_too_few_clusters_never_pass(gate, total, bounds):
    outcome = gate(*flips(total, 0, total), bounds=bounds)
    assert not outcome.passed
    assert outcome.message.startswith("No verdict")


@pytest.mark.parametrize(
    "options",
    [{"margin": -1}, {"margin": float("nan")}, {"detect": 0}, {"margin": 3, "detect": 2}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match="margin"):
        regression(*flips(1, 1, 10), **options)


def test_unbounded_values_get_the_one_sided_t_test():
    new, old = np.random.default_rng(0).normal(-20, 3, (2, 40))
    gate = regression(sample(new), sample(old), margin=0.5, bounds=None)
    assert gate.p == pytest.approx(stats.ttest_1samp(old - new, 0.5, alternative="greater").pvalue)
    shift = (gate.detectable - 0.5) / stats.sem(old - new)
    assert stats.nct.sf(stats.t.ppf(0.95, 39), 39, shift) == pytest.approx(0.8, abs=0.005)


@pytest.mark.parametrize("flipped", [*range(1, 25), 50, 101, 204])
def test_the_gate_fails_only_where_the_exact_binomial_test_does(flipped):
    """So false alarms stay under 5% however many independent items flip, with no seed involved."""
    most_allowed = int(stats.binom.ppf(0.95, flipped, 0.5))
    assert regression(*flips(flipped - most_allowed, most_allowed, 1020)).passed
    if (hurt := most_allowed + 2) <= flipped:
        assert not regression(*flips(flipped - hurt, hurt, 1020)).passed


@pytest.mark.parametrize(("flipped", "margin"), [(0, 0), (20, 0), (20, 5)])
def test_the_detectable_drop_is_detected(flipped, margin):
    drop = regression(*flips(flipped, flipped, 200), margin=margin).detectable / 100
    world = World(SIMULATE["grid"]([200]), flipped / 200, flipped / 200 + drop)
    assert 0.78 <= failures(world, 600, margin) <= 0.93


def test_false_alarms_and_power_at_lite():
    even = World(LITE, 0.1, 0.1, tied=1)
    assert failures(even, 2000) <= 0.05
    assert failures(replace(even, up=0.075, down=0.125), 200) >= 0.8


def test_the_simulation_runs_the_gates_own_test():
    world = World(LITE, 0.085, 0.115)
    failed = [not regression(new, old).passed for new, old in world.samples(20)]
    assert 0 < sum(failed) < 20
    assert failures(world, 20) == sum(failed) / 20

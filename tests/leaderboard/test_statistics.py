import json
import runpy
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from skillbench.leaderboard.stats.estimates import (
    Difference,
    Estimate,
    Observation,
    by_skill,
    cohens_kappa,
    contrast,
    difference,
    estimate,
    holm,
)
from skillbench.tasks.inputs.errors import InputError

SIMULATE = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "simulate.py"))
DESIGNS, UNEVEN, coverage = (SIMULATE[name] for name in ("DESIGNS", "UNEVEN", "coverage"))


def sample(values, skill="s", size=1, draws=False):
    return {
        f"{skill}/{i}": Observation(skill, str(i // size), value, i % 5 if draws else None)
        for i, value in enumerate(values)
    }


def right(count, total, **options):
    return sample([100] * count + [0] * (total - count), **options)


def flips(helped, hurt, total):
    rest = [0] * (total - helped - hurt)
    return sample([100] * helped + [0] * hurt + rest), sample([0] * helped + [100] * hurt + rest)


def width(measured):
    return measured.high - measured.low


def test_skills_weigh_the_same_whatever_their_size():
    measured = estimate(right(10, 10, skill="a") | right(0, 90, skill="b", size=3))
    assert (measured.value, measured.items, measured.clusters) == (50, 100, 40)
    assert measured.low < 50 < measured.high


@pytest.mark.parametrize("count", [0, 1, 20, 50, 93, 100])
def test_a_score_is_close_to_wilsons_and_never_narrower(count):
    measured, wilson = estimate(right(count, 100)), stats.binomtest(count, 100)
    low, high = (100 * end for end in wilson.proportion_ci(method="wilson"))
    assert (measured.low, measured.high) == pytest.approx((low, high), abs=0.2)
    assert measured.low <= low + 1e-9
    assert measured.high >= high - 1e-9


@pytest.mark.parametrize("hair", [1e-12, 1e-9, 1e-6])
def test_a_score_a_hair_from_its_bound_has_an_interval(hair):
    measured = estimate(sample([100 - 30 * hair] + [100] * 29))
    assert 85 < measured.low < 89
    assert measured.high == pytest.approx(100)


def test_unbounded_values_get_the_paired_t_test():
    new, old = np.random.default_rng(0).normal(-20, 3, (2, 25))
    measured, t = difference(sample(new), sample(old), bounds=None), stats.ttest_rel(new, old)
    assert (measured.low, measured.high, measured.p) == pytest.approx(
        (*t.confidence_interval(), t.pvalue)
    )


@pytest.mark.parametrize(("helped", "hurt"), [(30, 15), (12, 20), (9, 2), (50, 50)])
def test_p_is_close_to_mcnemars(helped, hurt):
    measured = difference(*flips(helped, hurt, 500))
    mcnemar = stats.chisquare([helped, hurt]).pvalue
    assert measured.p == pytest.approx(mcnemar, rel=0.03)
    assert (measured.helped, measured.hurt) == (helped, hurt)


@pytest.mark.parametrize("bounds", [(0, 100), None])
def test_copies_within_a_cluster_add_nothing(bounds):
    once = estimate(right(12, 30), bounds=bounds)
    copied = estimate(right(48, 120, size=4), bounds=bounds)
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high), abs=0.05)


def test_the_unit_is_the_observations():
    points, shares = estimate(right(7, 30)), estimate(sample([1] * 7 + [0] * 23), bounds=(0, 1))
    assert (100 * shares.low, 100 * shares.high) == pytest.approx((points.low, points.high))


def test_draws_that_differ_widen_the_interval_and_draws_that_agree_do_not_narrow_it():
    lucky = [100, 100, 0, 0, 0] * 20
    base = right(0, 100)
    assert width(estimate(sample(lucky, draws=True))) > 3 * width(estimate(sample(lucky)))
    assert difference(sample(lucky), base).verdict == "better"
    assert difference(base, sample(lucky, draws=True)).verdict == "same"
    assert width(estimate(right(40, 100, draws=True))) >= width(estimate(right(40, 100)))


def test_agreement_leaves_a_narrow_interval_but_not_an_empty_one():
    arm = {k: v for s in range(34) for k, v in right(s % 31, 30, skill=str(s)).items()}
    same = difference(arm, arm)
    assert (same.value, same.p, same.verdict) == (0, 1, "same")
    assert -same.low == pytest.approx(same.high)
    assert 0.29 < same.high < 0.5  # three unseen items in 1,020 cannot be ruled out
    assert width(difference(arm, arm, bounds=None)) > 0
    shifted = difference(sample([-2.5] * 30), sample([-2.0] * 30), bounds=None)
    assert shifted.low < -0.5 < shifted.high < 0


def test_any_small_design_gives_plain_consistent_numbers():
    rng = np.random.default_rng(0)
    for _ in range(300):
        shapes = rng.integers(1, [14, 5], (rng.integers(1, 5), 2)).tolist()
        new, old = {}, {}
        for arm, draws in ((new, False), (old, rng.random() < 0.5)):
            for skill, (total, size) in enumerate(shapes):
                values = 100 * (rng.random(total) < rng.choice([0, 0.5, 1]))
                arm |= sample(values, str(skill), size, draws)
        score, change, back = estimate(old), difference(new, old), difference(old, new)
        for measured, least in ((score, 0), (change, -100)):
            assert least <= measured.low <= measured.value <= measured.high <= 100
            assert width(measured) > 0
            assert {type(field) for field in asdict(measured).values()} == {int, float}
            json.dumps(asdict(measured), allow_nan=False)
        assert (change.p < 0.05) == (not change.low <= 0 <= change.high)
        assert (back.low, back.high) == pytest.approx((-change.high, -change.low), abs=1e-4)
        assert (change.verdict is None) == (change.clusters < 5)
        assert difference(dict(reversed(new.items())), old) == change


def test_a_contrast_is_taken_item_by_item():
    base, i, j = right(10, 60), right(20, 60), right(10, 60)
    additive = contrast([(1, i), (-1, i), (-1, j), (1, base)])
    assert (additive.value, additive.helped, additive.hurt) == (0, 0, 0)
    gamma = contrast([(1, right(50, 60)), (-1, i), (-1, j), (1, base)])
    assert (gamma.value, gamma.helped, gamma.verdict) == (50, 30, "better")
    assert contrast([(0.1, i), (0.2, i), (-0.3, i)]).helped == 0


@pytest.mark.parametrize(
    ("new", "old", "message"),
    [
        ({}, {}, "no items"),
        (right(1, 3), right(1, 3) | right(0, 3, skill="hard"), "lacks the skill 'hard'"),
        (right(1, 9), right(1, 4), "lacks the items 's/4', 's/5', 's/6' and 2 more"),
        (sample([0, float("nan")]), right(1, 2), "'s/1' scores nan"),
        (sample([-3.5]), right(1, 1), "from 0 to 100"),
    ],
)
def test_bad_samples_are_refused(new, old, message):
    with pytest.raises(InputError, match=message):
        difference(new, old)


@pytest.mark.parametrize(
    ("measured", "text"),
    [
        (Estimate(41.23, 38.01, 44.49, 9, 9), "41.2 [38.0, 44.5]"),
        (Difference(4.1, 1.0, 7.2, 9, 9, 0.01, 1, 0), "+4.1 [1.0, 7.2]"),
        (Difference(2.0, -0.02, 4.0, 9, 9, 0.06, 1, 0), "+2.0 [-0.02, 4.0]"),
        (Difference(-0.004, -0.007, -0.001, 9, 9, 0.01, 0, 1), "-0.0040 [-0.0070, -0.0010]"),
        (Difference(-1e-17, -3, 3, 9, 9, 1, 1, 1), "+0.0 [-3.0, 3.0]"),
    ],
)
def test_text(measured, text):
    assert str(measured) == text


def test_by_skill():
    a, b = right(1, 2, skill="a"), right(0, 3, skill="b")
    assert by_skill(a | b) == {"a": a, "b": b}


def test_holm():
    adjusted = holm({"a": 0.04, "b": 0.01, "c": 0.03, "d": 0.6, "e": 0.7})
    assert adjusted == pytest.approx({"a": 0.12, "b": 0.05, "c": 0.12, "d": 1, "e": 1})
    assert list(adjusted) == list("abcde")


def test_kappa_is_scikit_learns():
    from sklearn.metrics import cohen_kappa_score

    a, b = np.random.default_rng(0).choice(["a", "b", "neither"], (2, 60)).tolist()
    b[:30] = a[:30]
    assert cohens_kappa(a, b) == pytest.approx(cohen_kappa_score(a, b))
    assert cohens_kappa(["a"] * 3, ["a"] * 3) is None
    assert cohens_kappa([], []) is None
    with pytest.raises(InputError, match="2 labels against 1"):
        cohens_kappa(["a", "b"], ["a"])


@pytest.mark.parametrize("total", [30, 50, 100])
def test_exact_coverage_of_a_score_at_every_rate(total):
    measured = [estimate(right(count, total)) for count in range(total + 1)]
    truths = np.linspace(0.1, 99.9, 999)
    chances = stats.binom.pmf(np.arange(total + 1)[:, None], total, truths / 100)
    covered = (chances * [(each.low <= truths) & (truths <= each.high) for each in measured]).sum(0)
    assert covered.min() >= 0.93
    assert covered[(truths >= 20) & (truths <= 80)].max() <= 0.98


@pytest.mark.parametrize(
    ("design", "up", "down", "most"),
    [
        ("1 skill, 30 clusters of 4, tied", 0.5, None, 0.98),
        ("1 skill, 30 clusters of 4, tied", 0.01, None, 1),
        ("1 skill, 30 clusters of 4, independent", 0.3, 0.1, 0.98),
        ("1 skill, 100 items", 0.02, 0.0, 1),
        ("9 skills, 18 clusters of 4", 0.5, None, 1),
        ("34 skills, 1 item each", 0.3, 0.1, 1),
        ("34 skills at `lite`", 0.1, 0.1, 0.98),
    ],
)
def test_simulated_coverage(design, up, down, most):
    assert 0.93 <= coverage(replace(DESIGNS[design], up=up, down=down), 1000) <= most


def test_simulated_coverage_with_draws_that_differ():
    assert 0.93 <= coverage(UNEVEN["1 skill, 100 items, score 50, draws ±20"], 1000) <= 0.98


def test_a_tie_prints_the_same_however_its_items_fall_into_skills():
    for seed in range(50):
        counts = np.random.default_rng(seed).multinomial(150, [1 / 16] * 16)
        skills = [right(count, 30, skill=f"s{n}") for n, count in enumerate(counts)]
        measured = estimate({item: seen for skill in skills for item, seen in skill.items()})
        assert str(measured).startswith("31.2 ")

import random

import pytest

from skillbench.engine.loops import LoopDetector


@pytest.mark.parametrize(("period", "length"), [(1, 64), (21, 64), (22, 66), (100, 300)])
def test_the_cycle_rule(period, length):
    detector, lead = LoopDetector(), [501, 502, 503]
    verdicts = [detector.add(token) for token in lead + [i % period for i in range(400)]]
    assert verdicts.index(True) + 1 == len(lead) + length


def test_counting_is_no_cycle():
    detector = LoopDetector()
    assert not any(detector.add(token) for n in range(200) for token in (n, 501, 502))


@pytest.mark.parametrize("seed", range(6))
def test_the_detector_agrees_with_the_rule_as_it_is_stated(seed):
    dice, text = random.Random(seed), []
    while len(text) < 400:  # cycles of all sizes, which break off around the point of looping
        cycle = dice.choices(range(2), k=dice.choice([1, 2, 7, 20, 21, 22, 30, 50]))
        text += (cycle * 99)[: max(64, 3 * len(cycle)) + dice.randint(-2, 4)]
        text.append(2)

    def looped(tokens):
        tails = {p: tokens[-n:] for p in range(1, 134) if (n := max(64, 3 * p)) <= len(tokens)}
        return any(tail[p:] == tail[:-p] for p, tail in tails.items())

    detector, expected = LoopDetector(), [looped(text[: n + 1]) for n in range(len(text))]
    assert [detector.add(token) for token in text] == expected
    assert any(expected)

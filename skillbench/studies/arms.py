"""From an arm and an item to the steering that it gets, controls included."""

from dataclasses import replace
from typing import Any

import torch

from skillbench.extraction.methods import gaussian
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.selection import Selector
from skillbench.interventions.settings import Settings
from skillbench.interventions.steering import Steering
from skillbench.leaderboard.runs.records import Arm
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suites import SUITES, Doc, suite_of


class ArmSteering:
    def __init__(self, arm: Arm, directions: DirectionSet) -> None:
        self._arm = arm
        select = "own" if arm.select == "other" else str(arm.select)
        self.selector = Selector(directions, select, Settings.parse(**arm.settings))
        self._controls: dict[tuple[Any, ...], Steering] = {}

    def __call__(self, doc: Doc, draw: int) -> Steering:
        if self._arm.select == "other":
            doc = {**doc, "direction": other_skill(doc["skill"], self.selector.directions)}
        steering = self.selector.steering(doc)
        key = (steering, doc["skill"], draw) if self._arm.random else (steering,)
        if key not in self._controls:
            if self._arm.random:
                steering = random_like(steering, f"control/{doc['skill']}/{draw}")
            if self._arm.flipped:
                steering = replace(steering, offsets=0 - steering.offsets)  # no negative zeros
            self._controls[key] = steering
        return self._controls[key]


def random_like(steering: Steering, key: str) -> Steering:
    """The lengths are rounded, so that direction sets of one strength share a cached control."""
    lengths = torch.tensor([[float(f"{n:.4g}")] for n in steering.offsets.norm(dim=1).tolist()])
    return replace(steering, offsets=0 + lengths * gaussian(steering.offsets.shape, key))


def other_skill(skill: str, directions: DirectionSet) -> str:
    """The skill half-way round the list from this one, since neighbours are often related."""
    names = [name for name in SUITES[suite_of(skill)].skills if name in directions or name == skill]
    if len(names) < 2:
        raise InputError(f"the file has no direction besides {skill}; leave the arm other out")
    return names[(names.index(skill) + len(names) // 2) % len(names)]

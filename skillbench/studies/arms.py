"""From an arm and an item to the prompt and the intervention that it gets, controls included."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch

from skillbench.defaults import UNNAMED
from skillbench.extraction.methods import gaussian
from skillbench.interventions.direction import Direction
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.intervention import Intervention
from skillbench.interventions.selection import Selector
from skillbench.interventions.settings import Settings
from skillbench.interventions.steering import Steering
from skillbench.leaderboard.runs.records import Arm
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.suite import Chat, Doc, Suite
from skillbench.tasks.suites import SUITES

_PLACEHOLDER = re.compile(r"\{(question|prompt)\}")


def arm_prompt(arm: Arm, suite: Suite, doc: Doc) -> Chat:
    prompt = suite.prompt(doc, arm.style(doc["skill"]))
    if arm.user_prompt is None:
        return prompt
    *earlier, last = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    if not _PLACEHOLDER.search(arm.user_prompt):
        return [{"role": "system", "content": arm.user_prompt}, *earlier, last]
    texts = {"question": doc["question"], "prompt": last["content"]}
    filled = _PLACEHOLDER.sub(lambda placeholder: texts[placeholder[1]], arm.user_prompt)
    return [*earlier, {"role": "user", "content": filled}]


class ArmSteering:
    """Gives each item its intervention. `leaderboard/runs/controls.py` describes the controls."""

    def __init__(self, arm: Arm, directions: DirectionSet, suite: Suite) -> None:
        self._arm, self._directions, self._suite = arm, directions, suite
        select = "own" if arm.select == "other" else str(arm.select)
        if select == "own" and list(directions) == [UNNAMED]:
            select = UNNAMED  # the run says so once, where a `Selector` would for every arm
        self.selector = Selector(directions, select, Settings.parse(**arm.settings))
        self._controls: dict[tuple[object, ...], Intervention] = {}

    def __call__(self, doc: Doc, draw: int) -> Intervention:
        item: Mapping[str, Any] = doc
        if self._arm.select == "other":  # version 1 steers as the donor's own items are steered
            item = {**doc, "direction": self._donor(doc).name}
        own = self.selector.steering(item)
        if not self._arm.is_control:
            return own
        key = (own, doc["skill"], draw * self._arm.random)
        if key not in self._controls:
            self._controls[key] = self._control(own, doc, draw)
        return self._controls[key]

    def _control(self, own: Intervention, doc: Doc, draw: int) -> Intervention:
        arm, control, key = self._arm, own, f"control/{doc['skill']}/{draw}"
        if arm.other:
            donor, sign = self._donor(doc), doc.get("sign") or 1
            if isinstance(own, Steering) and donor.resolve(self.selector.settings).alpha < 0:
                sign = -sign  # offsets lend only their lengths, while other edits keep their α
            control = control.along(-donor if sign == -1 else donor)
        if arm.random:
            control = control.rotated(key) if arm.control_version else random_like(control, key)
        return control.flipped() if arm.flipped else control

    def _donor(self, doc: Doc) -> Direction:
        if "composed" in (self.selector.select, doc.get("direction")):
            return self._directions.compose(other_parts(doc, self._suite))
        if self.selector.select != "own":
            raise InputError("one direction steers every skill, so there is no other; leave it out")
        return self._directions[other_skill(doc["skill"], self._directions, self._suite)]


def random_like(steering: Intervention, key: str) -> Steering:
    """Version 1 of the random control, which stored runs need for a rerun or a resume."""
    if not isinstance(steering, Steering):
        raise InputError(
            "version 1 of the random control only adds; give the arm control_version=2"
        )
    lengths = torch.tensor([[float(f"{n:.4g}")] for n in steering.offsets.norm(dim=1).tolist()])
    return replace(steering, offsets=0 + lengths * gaussian(steering.offsets.shape, key))


def other_skill(skill: str, directions: DirectionSet, suite: Suite) -> str:
    """The skill half-way round the list from this one, since neighbours are often related."""
    # The everyday prompts have no skills of their own. There a skill keeps its suite's donor.
    lists = (suite.skills, *(each.skills for each in SUITES.values()), sorted(directions))
    skills = next((each for each in lists if skill in each), ())
    names = [name for name in skills if name in directions or name == skill]
    if len(names) < 2:
        raise InputError(f"the file has no direction besides {skill}; leave the arm other out")
    return names[(names.index(skill) + len(names) // 2) % len(names)]


def other_parts(doc: Doc, suite: Suite) -> tuple[str, ...]:
    """The wrong parts: of the sets that other skills have, the one that shares the fewest."""
    own = set(doc["parts"])
    firsts = (suite.docs(skill, doc["split"], 1, 0) for skill in suite.skills)
    mixes = [tuple(item["parts"]) for items in firsts for item in items if item.get("parts")]
    if not (wrong := [parts for parts in mixes if set(parts) != own]):
        raise InputError(f"every skill has the parts of {doc['skill']}; leave the arm other out")
    return min(wrong, key=lambda parts: (len(own & set(parts)), abs(len(parts) - len(own))))

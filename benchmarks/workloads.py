"""The work that is timed: lists of arms, each a list of requests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from skillbench import DirectionSet, Intervention, Request, Settings, Steering
from skillbench.engine.prompts import protocol_request
from skillbench.tasks.protocols import LITE
from skillbench.tasks.suite import Doc
from skillbench.tasks.suites import SUITES

Arm = list[Request]

MATH = SUITES["math"]


def arm(
    tokenizer: Any,
    docs: Sequence[Doc],
    style: str = "base",
    steering: Callable[[Doc], Intervention | None] = lambda _: None,
) -> Arm:
    """The cycle rule is off, because the peers have none and must write the same tokens."""
    requests = (protocol_request(tokenizer, MATH.prompt(d, style), LITE, steering(d)) for d in docs)
    return [replace(request, stop_loops=False) for request in requests]


@dataclass(frozen=True)
class Workloads:
    tokenizer: Any
    docs: Sequence[Doc]
    directions: DirectionSet
    positions: str

    def one_arm(self) -> list[Arm]:
        return [self.own(2)]

    def sweep(self) -> list[Arm]:
        return [self.own(alpha) for alpha in (0, 0.5, 1, 2, 4)]

    def audit(self) -> list[Arm]:
        """`base`, `8_shot`, `own`, `random` and `other`."""
        own = {doc["skill"]: self._steering([doc["skill"]]) for doc in self.docs}
        random = {skill: steering.rotated("benchmark") for skill, steering in own.items()}
        other = {skill: own[skill].along(self.directions[self._donor(skill)]) for skill in own}
        return [
            *(self.unsteered(style) for style in ("base", "8_shot")),
            *(
                arm(self.tokenizer, self.docs, steering=lambda doc, by=by: by[doc["skill"]])
                for by in (own, random, other)
            ),
        ]

    def five_arms(self) -> list[Arm]:
        """The composition study, on those of the items that are composites."""
        composites = [doc for doc in self.docs if doc["parts"]]
        composed = {doc["skill"]: self._steering(doc["parts"]) for doc in composites}
        random = {skill: steering.rotated("benchmark") for skill, steering in composed.items()}
        return [
            *(arm(self.tokenizer, composites, style) for style in ("base", "txt_c", "txt_cot")),
            *(
                arm(self.tokenizer, composites, steering=lambda doc, by=by: by[doc["skill"]])
                for by in (composed, random)
            ),
        ]

    def unsteered(self, style: str) -> Arm:
        return arm(self.tokenizer, self.docs, style)

    def own(self, alpha: float) -> Arm:
        return arm(
            self.tokenizer, self.docs, steering=lambda d: self._steering([d["skill"]], alpha)
        )

    def _steering(self, skills: Sequence[str], alpha: float = 2) -> Steering:
        direction = self.directions.compose(skills) if skills[1:] else self.directions[skills[0]]
        return Steering.of(direction, Settings.parse(alpha=alpha, positions=self.positions))

    def _donor(self, skill: str) -> str:
        names = list(self.directions)
        return names[names.index(skill) - 1]


GENERATION = {
    "one-arm": Workloads.one_arm,
    "audit": Workloads.audit,
    "five-arms": Workloads.five_arms,
    "sweep": Workloads.sweep,
}

"""Which intervention each of lm-eval's requests gets: the one that a study's arm would give it."""

from statistics import fmean
from typing import Any

from lm_eval.api.instance import Instance

from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.intervention import Intervention
from skillbench.interventions.selection import Selector
from skillbench.interventions.settings import Settings
from skillbench.leaderboard.runs.controls import CONTROLS
from skillbench.leaderboard.runs.records import DRAWS
from skillbench.studies.arms import ArmSteering
from skillbench.studies.plan import Choices
from skillbench.tasks.everyday import EVERYDAY
from skillbench.tasks.harness import PREFIX
from skillbench.tasks.inputs.errors import InputError, unknown
from skillbench.tasks.suites import SUITES

MATCHED = {name: control for name, control in CONTROLS.items() if control.matched}


def is_skillset(instance: Instance) -> bool:
    return str(instance.task_name).startswith(PREFIX) and "protocol" in instance.doc


class TaskSteering:
    """The selected directions, or one of the controls that match them."""

    def __init__(
        self, directions: DirectionSet, select: str, settings: Settings, control: str | None
    ) -> None:
        if control is not None and control not in MATCHED:
            raise unknown("control", str(control), MATCHED)
        self.selector, self._control = Selector(directions, select, settings), control
        tested = Choices(directions, settings).arm(self.selector.select)
        self._arm = tested.model_copy(update=MATCHED[control].fields if control else {})
        self._by_suite = {
            name: ArmSteering(self._arm, directions, suite) for name, suite in SUITES.items()
        }
        self._shares: list[float | None] = []

    def __call__(self, instance: Instance) -> Intervention:
        steering = self.selector.steering(instance.doc or {})
        self._shares.append(steering.residual_share)
        return self._control_for(instance) if self._control else steering

    def describe(self) -> dict[str, Any]:
        control = {"control": self._control} if self._control else {}
        return self.selector.describe() | {"given": self._arm.settings} | control

    @property
    def residual_share(self) -> float | None:
        """The mean push over the requests so far, where it is known for all of them."""
        known = [share for share in self._shares if share is not None]
        return round(fmean(known), 5) if known and known == self._shares else None

    def _control_for(self, instance: Instance) -> Intervention:
        doc: Any = instance.doc or {}
        if is_skillset(instance):
            return self._by_suite[doc["suite"]](doc, doc["position"] % DRAWS)
        if self._arm.other:
            raise InputError(
                f"control=other needs a suite of skills, and {instance.task_name} belongs to none; "
                "select the other direction by name"
            )
        # Any other task counts as one skill of everyday text, with random directions of its own.
        named = doc.get("direction") or doc.get("skill")
        item: Any = {**doc, "skill": instance.task_name, "direction": named}
        return self._by_suite[EVERYDAY.name](item, (instance.doc_id or 0) % DRAWS)

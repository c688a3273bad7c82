"""SkillBench: did this steering direction help, by more than chance or a prompt would?

Names are imported on first use, so `skillbench.tasks` and `skillbench --help` never load torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from skillbench import old_names

if TYPE_CHECKING:
    from skillbench.engine import Engine, Request
    from skillbench.evaluation import Evaluation, evaluate, extract
    from skillbench.interventions.direction import Direction
    from skillbench.interventions.direction_set import DirectionSet
    from skillbench.interventions.intervention import Intervention
    from skillbench.interventions.settings import Settings
    from skillbench.interventions.steering import Steering, intervention_of, steer
    from skillbench.tasks.inputs.errors import InputError

__all__ = [
    "Direction",
    "DirectionSet",
    "Engine",
    "Evaluation",
    "InputError",
    "Intervention",
    "Request",
    "Settings",
    "Steering",
    "evaluate",
    "extract",
    "intervention_of",
    "steer",
]

_MODULES = {
    "Direction": "interventions.direction",
    "DirectionSet": "interventions.direction_set",
    "Engine": "engine",
    "Evaluation": "evaluation",
    "InputError": "tasks.inputs.errors",
    "Intervention": "interventions.intervention",
    "Request": "engine",
    "Settings": "interventions.settings",
    "Steering": "interventions.steering",
    "evaluate": "evaluation",
    "extract": "evaluation",
    "intervention_of": "interventions.steering",
    "steer": "interventions.steering",
}

old_names.install()


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""SkillBench: did this steering direction help, by more than chance or a prompt would?

Names are imported on first use, so `skillbench.tasks` and `skillbench --help` never load torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillbench.direction import Direction
    from skillbench.directions import DirectionSet
    from skillbench.engine import Engine, Request
    from skillbench.extraction import extract
    from skillbench.settings import Settings
    from skillbench.steering import Steering, steer
    from skillbench.tasks.errors import InputError

__all__ = [
    "Direction",
    "DirectionSet",
    "Engine",
    "InputError",
    "Request",
    "Settings",
    "Steering",
    "extract",
    "steer",
]

_MODULES = {
    "Direction": "direction",
    "DirectionSet": "directions",
    "Engine": "engine",
    "InputError": "tasks.errors",
    "Request": "engine",
    "Settings": "settings",
    "Steering": "steering",
    "extract": "extraction",
    "steer": "steering",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

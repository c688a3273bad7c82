"""The settings of the methods that learn from right responses, and the named sets of them."""

from dataclasses import asdict, dataclass
from math import inf
from typing import Any, get_args

from skillbench.interventions.settings import Positions
from skillbench.tasks.inputs.errors import InputError, unknown

RECIPES: dict[str, dict[str, Any]] = {
    "deep": {"layers": "all", "steps": 32, "batch_size": 8, "limit": 256, "alpha": 0.02},
}
"""For each name that `--recipe` takes, the settings in which it differs from the defaults."""

_RECORDED_ONLY_IF_CHANGED = ("positions", "drift_penalty", "own_responses")


@dataclass(frozen=True)
class Recipe:
    steps: int = 24
    batch_size: int = 12
    learning_rate: float = 0.3
    """How far the first step moves a vector, as a share of its final length."""
    alpha: float = 0.04
    """Each vector's final length, as a share of its block's residual norm."""
    layers: str | int = "50%"
    limit: int = 96
    """Examples for each direction."""
    positions: Positions = "response"
    drift_penalty: float = 0.0
    """The weight in the loss of the drift on unrelated text, which is in nats a token."""
    own_responses: bool = False
    """Whether a right response of the model's own takes the place of the suite's."""

    def __post_init__(self) -> None:
        check_positive(self, "steps", "batch_size", "learning_rate", "alpha", "limit")
        if not 0 <= self.drift_penalty < inf:
            raise InputError(f"--drift-penalty is {self.drift_penalty}; give 0 or more")
        if self.positions not in get_args(Positions):
            raise unknown("positions", self.positions, get_args(Positions))

    def recorded(self) -> dict[str, Any]:
        """The settings as a header holds them. The oldest headers lack some, yet must match."""
        return {
            name: value
            for name, value in asdict(self).items()
            if name not in _RECORDED_ONLY_IF_CHANGED or value != getattr(Recipe, name)
        }


def flag(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def check_positive(recipe: object, *settings: str) -> None:
    for name in settings:
        if not 0 < (value := getattr(recipe, name)) < inf:
            raise InputError(f"{flag(name)} is {value}; it must be positive and finite")

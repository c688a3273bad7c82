"""The five arguments that say how a direction is applied, and their defaults. Needs no torch."""

from collections.abc import Collection
from importlib.metadata import entry_points
from itertools import islice
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, field_validator

from skillbench.defaults import OPERATIONS
from skillbench.tasks.inputs.errors import InputError, first_complaint, unknown

Scale = Literal["unit", "residual", "raw"]
Positions = Literal["response", "all"]

DEFAULT_ALPHA: dict[Scale, float] = {"unit": 2.0, "residual": 0.02, "raw": 1.0}
ENTRY_POINTS = "skillbench.operations"
"""The group in which another package names its own operations."""

_MOST_BLOCKS = 10_000


def has_flipped(operation: str | None) -> bool:
    """Whether the opposite direction makes another edit. Ablating −v is ablating v."""
    return operation != "ablate"


def has_scale(operation: str | None) -> bool:
    """Whether α multiplies a length. Otherwise it is a share of the whole edit, 1 by default."""
    return operation not in ("ablate", "low_rank")


def check_operation(name: str) -> None:
    """Raise unless the operation is built in, or a package that is installed provides it."""
    if name not in OPERATIONS and name not in (others := entry_points(group=ENTRY_POINTS).names):
        raise unknown("operation", name, [*OPERATIONS, *sorted(others)])


def _is_addition(operation: str | None) -> bool:
    return operation in (None, "add")


class Settings(BaseModel):
    """What a user asked for, or what a file recommends. `None` leaves the choice open.

    A dump leaves `operation` out where it is `add`, so that stored files and runs keep their
    hashes. To copy settings, use `stated`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    alpha: FiniteFloat | None = None
    scale: Scale | None = None
    layers: str | int | None = None
    positions: Positions | None = None
    operation: str | None = Field(default=None, exclude_if=_is_addition)

    @field_validator("layers", mode="before")
    @classmethod
    def _blocks_as_text(cls, layers: object) -> object:
        if isinstance(layers, str | dict) or not isinstance(layers, Collection):
            return layers
        return "+".join(map(str, islice(layers, _MOST_BLOCKS)))

    @classmethod
    def parse(cls, **arguments: object) -> Self:
        """Settings from a user's arguments, or an `InputError` that names the bad one."""
        try:
            settings = cls.model_validate(arguments)
        except ValidationError as error:
            raise InputError(first_complaint(error)) from None
        if settings.operation is not None:
            check_operation(settings.operation)
        return settings

    def stated(self) -> dict[str, Any]:
        """The choices that were made. It keeps `operation="add"`, which overrides a file's."""
        return {name: value for name, value in self if value is not None}

    def over(self, recommended: "Settings") -> "Settings":
        """These settings, filled in from `recommended`.

        A recommended strength holds only for the scale and the operation that it was chosen for.
        """
        inherited = recommended.stated()
        same_scale = self.scale in (None, recommended.scale or "unit")
        same_operation = self.operation in (None, recommended.operation or "add")
        if not (same_scale and same_operation):
            inherited.pop("alpha", None)
        return Settings(**inherited | self.stated())

    def complete(self) -> "CompleteSettings":
        """With the published defaults wherever the choice is still open."""
        chosen = self.stated()
        if has_scale(self.operation):
            chosen.setdefault("alpha", DEFAULT_ALPHA[self.scale or "unit"])
        else:
            chosen = {"alpha": 1.0, **chosen, "scale": "unit"}
        return CompleteSettings(**chosen)


class CompleteSettings(Settings):
    alpha: FiniteFloat
    scale: Scale = "unit"
    layers: str | int = "50%"
    positions: Positions = "response"
    operation: str = Field(default="add", exclude_if=_is_addition)

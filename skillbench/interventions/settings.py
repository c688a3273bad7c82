"""The four arguments that say how a direction is applied, and their defaults."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, FiniteFloat, ValidationError

from skillbench.tasks.inputs.errors import InputError, first_complaint

Scale = Literal["unit", "residual", "raw"]
Positions = Literal["response", "all"]

DEFAULT_ALPHA: dict[Scale, float] = {"unit": 2.0, "residual": 0.02, "raw": 1.0}


class Settings(BaseModel):
    """What a user asked for, or what a file recommends. `None` leaves the choice open."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    alpha: FiniteFloat | None = None
    scale: Scale | None = None
    layers: str | int | None = None
    positions: Positions | None = None

    @classmethod
    def parse(cls, **arguments: object) -> Self:
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            raise InputError(first_complaint(error)) from None

    def over(self, recommended: "Settings") -> "Settings":
        """These settings, filled in from `recommended`. A strength holds only for its own scale."""
        inherited = recommended.model_dump(exclude_none=True)
        if self.scale not in (None, recommended.scale or "unit"):
            inherited.pop("alpha", None)
        return Settings(**inherited | self.model_dump(exclude_none=True))

    def complete(self) -> "CompleteSettings":
        """With the published defaults wherever the choice is still open."""
        alpha = DEFAULT_ALPHA[self.scale or "unit"]
        return CompleteSettings.parse(**{"alpha": alpha} | self.model_dump(exclude_none=True))


class CompleteSettings(Settings):
    alpha: FiniteFloat
    scale: Scale = "unit"
    layers: str | int = "50%"
    positions: Positions = "response"

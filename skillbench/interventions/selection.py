"""Which direction an item gets: its own, the mix of its parts, or one expression for all."""

import logging
import warnings
from collections.abc import Mapping
from typing import Any

from torch import nn

from skillbench.defaults import PER_ITEM, UNNAMED
from skillbench.interventions.direction import Direction
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.intervention import Intervention, check_shape
from skillbench.interventions.settings import Settings
from skillbench.interventions.steering import intervention_of
from skillbench.models.description import ModelDescription
from skillbench.tasks.inputs.errors import InputError

logger = logging.getLogger(__name__)


class Selector:
    """Gives each item its intervention, and remembers the settings that it resolved."""

    def __init__(self, directions: DirectionSet, select: str, settings: Settings) -> None:
        if select == "own" and list(directions) == [UNNAMED]:
            logger.warning("The file has one unnamed direction, so every item is steered with it.")
            select = UNNAMED
        self.directions, self.select, self.settings = directions, select, settings
        self._chosen: dict[str, Settings] = {}
        self._steerings: dict[tuple[object, ...], Intervention] = {}
        if select not in PER_ITEM:
            self.steering({})  # a bad expression fails before a model is loaded

    def check(self, model: nn.Module | ModelDescription) -> None:
        """Raise if the directions cannot fit the model, and warn if they were made for another."""
        check_shape(next(iter(self.directions.values())).vectors, model)
        made_for = self.directions.metadata.model
        name = model.name_or_path if isinstance(model, nn.Module) else model.name
        if made_for and made_for != name:
            logger.warning("These directions were made for %s, not %s.", made_for, name)

    def steering(self, item: Mapping[str, Any]) -> Intervention:
        """The item's intervention, by its `direction` (else `skill`) or `parts`, and its `sign`."""
        name, parts = item.get("direction") or item.get("skill"), item.get("parts") or ()
        key = (str(name), str(parts), item.get("sign")) if self.select in PER_ITEM else ()
        if key not in self._steerings:
            direction = self._direction(name, parts)
            if self.select in PER_ITEM and item.get("sign") == -1:
                direction = -direction
            self._steerings[key] = intervention_of(direction, self.settings)
            chosen = direction.resolve(self.settings)
            self._chosen[direction.name] = chosen
            if (self.select, chosen.scale) == ("composed", "raw"):
                warnings.warn("A composition has unit length, even at scale=raw.", stacklevel=1)
        return self._steerings[key]

    def describe(self) -> dict[str, Any]:
        """What a run records: the file's hash, and the settings that each direction resolved to."""
        given = self.settings.stated()
        source = {"directions_sha256": self.directions.sha256, "select": self.select}
        return source | {"given": given} | self.settings_used()

    def settings_used(self) -> dict[str, Any]:
        used = {name: settings.model_dump() for name, settings in self._chosen.items()}
        shared = len(set(self._chosen.values())) == 1
        return next(iter(used.values())) if shared else {"per_direction": used}

    def _direction(self, name: Any, parts: Any) -> Direction:
        if self.select not in PER_ITEM:
            return self.directions.combine(self.select, scale=self.settings.scale)
        if not name:
            raise InputError(
                f"select={self.select} needs items that name a skill, and these do not; "
                f"select a direction or an expression, such as select={next(iter(self.directions))}"
            )
        composed = "composed" in (self.select, name)
        if composed and not parts:
            raise InputError(f"{name} has no parts to compose; use select=own or composite skills")
        needed = parts if composed else [name]
        if missing := [part for part in needed if part not in self.directions]:
            raise InputError(
                f"the file has no direction for {', '.join(missing)}; extract it, drop the skill, "
                "or select one direction for all items"
            )
        return self.directions.compose(parts) if composed else self.directions[name]

"""A set of named directions for one model, and the directions that can be made from them."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError
from safetensors import SafetensorError
from torch import Tensor

from skillbench.interventions import direction_file, expressions
from skillbench.interventions.direction import Direction, total, unit
from skillbench.interventions.direction_file import (
    HEADER_KEY,
    MAX_FILE_BYTES,
    Addition,
    Metadata,
    TrainingData,
)
from skillbench.interventions.low_rank import LowRank
from skillbench.interventions.settings import Scale, Settings
from skillbench.tasks.inputs.errors import InputError, first_complaint, first_line, unknown
from skillbench.tasks.inputs.files import write_whole

__all__ = [
    "HEADER_KEY",
    "MAX_FILE_BYTES",
    "Addition",
    "DirectionSet",
    "Metadata",
    "TrainingData",
    "UnknownDirection",
]


class UnknownDirection(InputError, KeyError):
    """Also a `KeyError`, as `Mapping.get` and `in` expect."""

    __str__ = ValueError.__str__


class DirectionSet(Mapping[str, Direction]):
    """Directions by name, all of one shape `[blocks, width]`."""

    def __init__(
        self, vectors: Mapping[str, Tensor | LowRank | Direction], metadata: Metadata | None = None
    ) -> None:
        """`metadata` defaults to that of `vectors`, if it is a set. A `Direction` keeps its own."""
        if isinstance(vectors, DirectionSet):
            old = vectors.metadata
            metadata = metadata or old
            kept = {
                "tuned": old.tuned | metadata.tuned,
                "expressions": old.expressions,
                "residual_norms": metadata.residual_norms or old.residual_norms,
                "added": metadata.added or old.added,
                "steering_layers": metadata.steering_layers or old.steering_layers,
            }
            metadata = metadata.model_copy(update=kept)
        else:
            given = {name: v for name, v in vectors.items() if isinstance(v, Direction)}
            metadata = _absorb(metadata or Metadata(), given)
        self._directions = {
            name: _direction(
                value,
                name=name,
                recommended=metadata.tuned.get(name, Settings()).over(metadata.recommended),
                residual_norms=metadata.residual_norms,
                expression=metadata.expressions.get(name),
                steering_layer=(metadata.steering_layers or {}).get(name),
            )
            for name, value in vectors.items()
        }
        version = direction_file.version_for(self._directions, metadata)
        self.metadata: Metadata = metadata.model_copy(update={"format_version": version})
        shapes = {tuple(direction.vectors.shape) for direction in self.values()}
        if len(shapes) != 1:
            raise InputError(f"a set needs directions of one shape, not {sorted(shapes) or 'none'}")
        self.depth, self.width = shapes.pop()
        if (norms := metadata.residual_norms) is not None and len(norms) != self.depth:
            raise InputError(f"there are {len(norms)} residual norms for {self.depth} blocks")

    def __getitem__(self, name: str) -> Direction:
        if name not in self._directions:
            raise UnknownDirection(*unknown("direction", str(name), self).args)
        return self._directions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._directions)

    def __len__(self) -> int:
        return len(self._directions)

    def __repr__(self) -> str:
        return f"<DirectionSet of {len(self)} directions [{self.depth}, {self.width}]>"

    def compose(self, parts: Sequence[str]) -> Direction:
        """Per block, the mean of the parts' unit directions, rescaled to unit length.

        Low-rank edits have no length to rescale, so their composition is the mean of their moves.
        """
        name = f"unit({' + '.join(parts)})"
        edits = [edit for part in parts if (edit := self[part].low_rank)]
        if edits and len(edits) == len(parts):
            known = {
                "recommended": self._recommended_for(parts),
                "residual_norms": self.metadata.residual_norms,
            }
            return Direction.of_low_rank(LowRank.mean(edits), f"mean({', '.join(parts)})", **known)
        self._check_vectors(parts)
        vectors = unit(total([unit(self[part].vectors) for part in parts], name))
        return self._made_from(parts, vectors, name)

    def combine(self, expression: str, *, scale: Scale | None = None) -> Direction:
        """A weighted sum of unit directions, such as `a - b + 0.5*c`, at the length that results.

        For use at `raw` scale (the `scale` given, else the recommended one), the terms keep their
        stored lengths, so that `-a` is the opposite of `a` at every scale.
        """
        if expression in self:
            return self[expression]
        terms = expressions.names_in(expression)
        self._check_vectors(terms)
        raw = (scale or self._recommended_for(terms).scale) == "raw"
        vectors = expressions.evaluate(
            expression, lambda name: self[name].vectors if raw else self[name].at_unit_scale()
        )
        return self._made_from(terms, vectors, expression, None if raw else expression)

    def _check_vectors(self, names: Sequence[str]) -> None:
        if edits := [name for name in names if self[name].low_rank]:
            raise InputError(
                f"{edits[0]!r} is a low-rank edit, which cannot be summed like a vector; "
                "select it alone"
            )

    def _made_from(
        self, parts: Sequence[str], vectors: Tensor, name: str, expression: str | None = None
    ) -> Direction:
        """Its steering layer is the floor of the mean of its parts', if they all have one."""
        layers = [n for part in parts if (n := self[part].steering_layer) is not None]
        layer = sum(layers) // len(layers) if len(layers) == len(parts) else None
        norms = self.metadata.residual_norms
        return Direction(vectors, name, self._recommended_for(parts), norms, expression, layer)

    def _recommended_for(self, names: Sequence[str]) -> Settings:
        """The recommendation that the directions share, or else the set's under their operation."""
        own = {self[name].recommended for name in names}
        if len(own) == 1:
            return own.pop()
        operations = {settings.operation or "add" for settings in own}
        if len(operations) == 1 and operations != {self.metadata.recommended.operation or "add"}:
            return Settings(operation=operations.pop()).over(self.metadata.recommended)
        return self.metadata.recommended

    def to_bytes(self) -> bytes:
        return direction_file.encode(self, self.metadata)

    @property
    def sha256(self) -> str:
        """The hash of the file that `save` writes."""
        return hashlib.sha256(self.to_bytes()).hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        write_whole(Path(path).expanduser(), self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            return cls(*direction_file.read(Path(path).expanduser()))
        except ValidationError as error:
            cause = f"its header is damaged ({first_complaint(error)}); extract it again"
        except SafetensorError as error:
            cause = f"it is damaged or not safetensors ({first_line(error)}); copy it again"
        except (InputError, OSError) as error:
            cause = first_line(error)
        raise InputError(f"cannot use the direction file {path}: {cause}")


def _direction(value: Tensor | LowRank | Direction, **fields: Any) -> Direction:
    if isinstance(value, Direction):
        value = value.low_rank or value.vectors
    if isinstance(value, LowRank):
        return Direction.of_low_rank(value, **fields)
    return Direction(value, **fields)


def _absorb(metadata: Metadata, directions: Mapping[str, Direction]) -> Metadata:
    """`metadata` with what `directions` know of themselves, so that saving them loses nothing."""
    tuned, made, norms = dict(metadata.tuned), dict(metadata.expressions), metadata.residual_norms
    layers: dict[str, int | None] = dict(metadata.steering_layers or {})
    for name, direction in directions.items():
        layers[name] = direction.steering_layer
        tuned[name], made[name] = direction.recommended, direction.expression or ""
        norms = norms or list(direction.residual_norms or []) or None
    return metadata.model_copy(
        update={
            "tuned": {name: own for name, own in tuned.items() if own != metadata.recommended},
            "expressions": {name: expression for name, expression in made.items() if expression},
            "residual_norms": norms,
            "steering_layers": {name: n for name, n in layers.items() if n is not None} or None,
        }
    )

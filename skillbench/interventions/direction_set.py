"""A set of named directions for one model, and the safetensors file that holds it."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import safetensors
import safetensors.torch
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from torch import Tensor

from skillbench.interventions import expressions
from skillbench.interventions.direction import Direction, total, unit
from skillbench.interventions.settings import Scale, Settings
from skillbench.tasks.inputs.errors import InputError, first_complaint, first_line, unknown
from skillbench.tasks.inputs.files import write_whole

FORMAT_VERSION = 1
MAX_FILE_BYTES = 2**30
HEADER_KEY = "skillbench"


class Versioned(BaseModel):
    format_version: int = Field(default=FORMAT_VERSION, ge=1)


class TrainingData(BaseModel):
    source: str
    split: str | None = None
    sha256: str


class Addition(BaseModel):
    """How some directions were made, where the rest of the header describes others."""

    directions: list[str]
    method: str | None = None
    method_settings: dict[str, Any] = {}
    data: TrainingData | None = None
    command: str | None = None


class Metadata(Versioned):
    """The JSON in the file's header."""

    model_config = ConfigDict(frozen=True, extra="allow")

    model: str | None = None
    revision: str | None = None
    method: str | None = None
    method_settings: dict[str, Any] = {}
    data: TrainingData | None = None
    command: str | None = None
    residual_norms: list[Annotated[float, Field(gt=0, allow_inf_nan=False)]] | None = None
    recommended: Settings = Settings()
    tuned: dict[str, Settings] = {}
    """Recommendations for single directions, which take precedence over the set's."""
    expressions: dict[str, str] = {}
    """The directions that an expression made. They keep the length that resulted."""
    # These two are `None` rather than empty, so that a file without them keeps its hash.
    added: list[Addition] | None = None
    steering_layers: dict[str, Annotated[int, Field(ge=0)]] | None = None
    """What `layers=auto` means, by direction."""

    def method_of(self, name: str) -> str | None:
        return next((a.method for a in self.added or [] if name in a.directions), self.method)


class UnknownDirection(InputError, KeyError):
    """Also a `KeyError`, as `Mapping.get` and `in` expect."""

    __str__ = ValueError.__str__


class DirectionSet(Mapping[str, Direction]):
    """Directions by name, all of one shape `[blocks, width]`."""

    def __init__(
        self, vectors: Mapping[str, Tensor | Direction], metadata: Metadata | None = None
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
        self.metadata: Metadata = metadata
        self._directions = {
            name: Direction(
                value.vectors if isinstance(value, Direction) else value,
                name=name,
                recommended=metadata.tuned.get(name, Settings()).over(metadata.recommended),
                residual_norms=metadata.residual_norms,
                expression=metadata.expressions.get(name),
                steering_layer=(metadata.steering_layers or {}).get(name),
            )
            for name, value in vectors.items()
        }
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
        """Per block, the mean of the parts' unit directions, rescaled to unit length."""
        name = f"unit({' + '.join(parts)})"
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
        raw = (scale or self._recommended_for(terms).scale) == "raw"
        vectors = expressions.evaluate(
            expression, lambda name: self[name].vectors if raw else self[name].at_unit_scale()
        )
        return self._made_from(terms, vectors, expression, None if raw else expression)

    def _made_from(
        self, parts: Sequence[str], vectors: Tensor, name: str, expression: str | None = None
    ) -> Direction:
        """Its steering layer is the floor of the mean of its parts', if they all have one."""
        layers = [n for part in parts if (n := self[part].steering_layer) is not None]
        layer = sum(layers) // len(layers) if len(layers) == len(parts) else None
        norms = self.metadata.residual_norms
        return Direction(vectors, name, self._recommended_for(parts), norms, expression, layer)

    def _recommended_for(self, names: Sequence[str]) -> Settings:
        own = {self[name].recommended for name in names}
        return own.pop() if len(own) == 1 else self.metadata.recommended

    def to_bytes(self) -> bytes:
        tensors = {name: d.vectors.contiguous().clone() for name, d in self.items()}
        header = {HEADER_KEY: self.metadata.model_dump_json(exclude_none=True)}
        return safetensors.torch.save(tensors, header)

    @property
    def sha256(self) -> str:
        """The hash of the file that `save` writes."""
        return hashlib.sha256(self.to_bytes()).hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        write_whole(Path(path).expanduser(), self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            return cls(*_read(Path(path).expanduser()))
        except ValidationError as error:
            cause = f"its header is damaged ({first_complaint(error)}); extract it again"
        except safetensors.SafetensorError as error:
            cause = f"it is damaged or not safetensors ({first_line(error)}); copy it again"
        except (InputError, OSError) as error:
            cause = first_line(error)
        raise InputError(f"cannot use the direction file {path}: {cause}")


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


def _read(path: Path) -> tuple[dict[str, Tensor], Metadata]:
    if not path.is_file():
        raise InputError("there is no such file; check the path")
    if not (size := path.stat().st_size):
        raise InputError("it is empty; copy or extract it again")
    if size > MAX_FILE_BYTES:
        raise InputError("it is over the limit of 1 GiB; split the set")
    with safetensors.safe_open(path, framework="pt") as file:
        header = (file.metadata() or {}).get(HEADER_KEY)
        if header is None:
            raise InputError("it has no SkillBench header; use `skillbench directions import`")
        if (version := Versioned.model_validate_json(header).format_version) > FORMAT_VERSION:
            raise InputError(f"its format version {version} is newer; upgrade SkillBench")
        # Cloned, because a tensor that still maps the file would change when the file does.
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    return tensors, Metadata.model_validate_json(header)

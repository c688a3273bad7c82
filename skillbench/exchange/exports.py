"""Directions as a file that steers in another tool as they do here."""

import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from skillbench.exchange.formats import Format, find_format, formats_for
from skillbench.exchange.outline import Outline, outline_of
from skillbench.exchange.writers import Export
from skillbench.interventions.direction import Direction, nonzero_blocks
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.settings import CompleteSettings, Positions, Scale, Settings
from skillbench.models.blocks import Layers
from skillbench.tasks.inputs.errors import InputError
from skillbench.tasks.inputs.files import write_whole

logger = logging.getLogger(__name__)


def export_directions(
    directions: DirectionSet,
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    select: str | None = None,
    model: str | nn.Module | None = None,
    alpha: float | None = None,
    scale: Scale | str | None = None,
    layers: Layers | None = None,
    positions: Positions | str | None = None,
    operation: str | None = None,
) -> list[Path]:
    """Write what steering would add, so that the other tool needs strength 1. Returns the files.

    `select` is a name or an expression. `format` is needed where the suffix does not settle it.
    Only lm-eval has another operation than `add`: it clamps, and so can ablate in full.
    What the other tool will do differently is logged as a warning.
    """
    path = Path(path).expanduser()
    target = _only_format(path) if format is None else find_format(format)
    if target.write is None:
        raise InputError(f"{target.name} loads no direction from a file; choose another --format")
    settings = Settings.parse(
        alpha=alpha, scale=scale, layers=layers, positions=positions, operation=operation
    )
    chosen: Mapping[str, Direction] = (
        directions if select is None else {select: directions.combine(select, scale=settings.scale)}
    )
    resolved = [direction.resolve(settings) for direction in chosen.values()]
    clamp_targets = [_clamp_target(each, target) for each in resolved]
    vectors = {name: _vectors(direction, settings) for name, direction in chosen.items()}
    files = target.write(Export(vectors, path, _outline(directions, model), clamp_targets[0]))
    suffixes = target.container.suffixes
    if any(file.suffix.lower() not in suffixes for file in files):
        raise InputError(f"the name of a {target.name} file ends in {suffixes[0]}; rename {path}")
    for file, content in files.items():
        write_whole(file, target.container.dump(content))
    if others := {each.positions for each in resolved} - {target.positions}:
        logger.warning(
            "The %s format cannot store positions=%s. The file will act as positions=%s does here.",
            *(target.name, others.pop(), target.positions),
        )
    if target.one_block and any(nonzero_blocks(rows)[1:] for rows in vectors.values()):
        logger.warning("%s steers one block at a time; --layers chooses one here.", target.name)
    return list(files)


def _clamp_target(settings: CompleteSettings, target: Format) -> float | None:
    """The multiple of its vector to which the tool must clamp, or `None` if it is to add it."""
    operation, alpha = settings.operation, settings.alpha
    if operation == "add":
        return None
    if target.clamps and (operation == "clamp" or (operation, alpha) == ("ablate", 1)):
        return alpha if operation == "clamp" else 0
    at_alpha = f" at alpha={alpha:g}" if target.clamps and operation == "ablate" else ""
    remedy = "keep the SkillBench file"
    if operation != "low_rank":
        remedy += ", or export the vectors with --operation add"
    raise InputError(f"{target.name} cannot represent operation={operation}{at_alpha}; {remedy}")


def _vectors(direction: Direction, settings: Settings) -> Tensor:
    """What is added, strength included, or else the vectors along which the states are clamped."""
    from skillbench.interventions.steering import intervention_of  # it loads transformers

    edit: Any = intervention_of(direction, settings)
    vectors: Tensor = edit.offsets if hasattr(edit, "offsets") else edit.vectors
    if not (vectors.any() and vectors.isfinite().all()):
        raise InputError("at this strength the vectors are zero or not finite; change alpha")
    return vectors


def _only_format(path: Path) -> Format:
    try:
        first, *others = formats_for(path)
    except InputError as error:
        raise InputError(f"cannot write {path}: {error}") from None
    if others:
        names = ", ".join(row.name for row in (first, *others))
        raise InputError(f"several tools read {path.suffix} files; give --format, one of {names}")
    return first


def _outline(directions: DirectionSet, model: str | nn.Module | None) -> Outline | None:
    """Of the model that is named, else of the set's own if its config is on this machine."""
    if model is None:
        if made_for := directions.metadata.model:
            revision = directions.metadata.revision or "main"
            with suppress(InputError):
                return outline_of(made_for, revision, local_files_only=True)
        return None
    outline = outline_of(model)
    if (outline.depth, outline.width) != (directions.depth, directions.width):
        raise InputError(
            f"{outline.name} has {outline.depth} blocks of width {outline.width}, which these "
            "directions do not fit; name the model that they were made for"
        )
    return outline

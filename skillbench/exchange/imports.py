"""Other tools' files as a `DirectionSet` that steers as those tools do."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from skillbench.exchange.containers import CONTAINERS, check_size
from skillbench.exchange.formats import Format, find_format, formats_for, recognise
from skillbench.exchange.outline import Outline
from skillbench.exchange.readers import CAA_FILE, Stored, block_before
from skillbench.exchange.sources import is_skillbench_file
from skillbench.interventions.direction import Direction
from skillbench.interventions.direction_file import Metadata
from skillbench.interventions.direction_set import DirectionSet
from skillbench.interventions.settings import Settings
from skillbench.models.blocks import Layers, format_layers, parse_layers
from skillbench.tasks.inputs.errors import InputError, first_line

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Given:
    """What the user adds to what the files say."""

    model: Outline | None = None
    format: str | None = None
    depth: int | None = None
    layers: Layers | None = None
    """Where a lone vector belongs. Of vectors that say so themselves, the ones to steer with."""


def import_files(files: Sequence[tuple[str | None, Path]], given: Given) -> DirectionSet:
    """Each file comes with a name for its direction, or `None`. Files of one name are joined."""
    if given.model:
        if given.depth not in (None, given.model.depth):
            raise InputError(f"{given.model.name} has {given.model.depth} blocks; drop --depth")
        given = replace(given, depth=given.model.depth)
    chosen = None if given.format is None else find_format(given.format)
    vectors: dict[str, Tensor] = {}
    formats: dict[str, Format] = {}
    settings: dict[str, Settings] = {}
    origins = []
    listed = [(label, file) for label, top in files for file in _files_in(top, given.model)]
    for label in dict(listed):
        _check_one_model([file for own, file in listed if own == label])
    for label, path in listed:
        try:
            format, stored, stated = _read(path, label, chosen, given.depth)
            for name, content in stored.items():
                taken = sum(tensor.nbytes for other, tensor in vectors.items() if other != name)
                layers = _our_layers(given, format, content)
                placed = _place(content, replace(given, layers=layers), taken)
                vectors[name], formats[name] = _join(vectors.get(name), placed), format
                own = Settings.parse(**stated.stated(), layers=layers)
                if settings.setdefault(name, own) != own:
                    raise InputError("it steers unlike an earlier file; name each, as NAME=FILE")
            origins.append({"file": path.name, "format": format.name, "sha256": _sha256(path)})
        except (InputError, OSError) as error:
            raise InputError(f"cannot use the direction file {path}: {first_line(error)}") from None
    directions = {
        name: _recommend(Direction(tensor, name), formats[name], settings[name])
        for name, tensor in vectors.items()
    }
    # A direction that adds says nothing of its operation, so it would inherit the set's.
    shared = min((d.recommended for d in directions.values()), key=lambda s: bool(s.operation))
    metadata = Metadata(
        model=given.model.name if given.model else None,
        method="import",
        method_settings={"files": origins},
        recommended=shared,
    )
    return DirectionSet(directions, metadata)


def _files_in(path: Path, model: Outline | None) -> list[Path]:
    """CAA keeps a direction as a folder, with a file for each block and model."""
    if not path.is_dir():
        return [path]
    if not (files := sorted(path.glob("vec_layer_*.pt"))):
        raise InputError(f"{path} is a folder without CAA's vec_layer_*.pt files; name a file")
    return [file for file in files if model and _caa_model(file) == Path(model.name).name] or files


def _caa_model(path: Path) -> str | None:
    named = CAA_FILE.fullmatch(path.name)
    return named[2] if named else None


def _check_one_model(files: Sequence[Path]) -> None:
    models = sorted({model for file in files if (model := _caa_model(file))})
    if models[1:]:
        raise InputError(
            f"the files in {files[0].parent} are for {len(models)} models: {', '.join(models)}; "
            f"give the folder with --model and one of them, or import vec_layer_*_{models[0]}.pt"
        )


def _our_layers(given: Given, format: Format, stored: Stored) -> Layers | None:
    """The blocks that `given.layers` means, where it has the numbers of a tool that counts inputs.

    A file that knows its own block may also be asked for by SkillBench's number.
    """
    if not format.counts_inputs or given.layers is None or given.depth is None:
        return given.layers
    theirs = parse_layers(given.layers, given.depth)
    if isinstance(stored, dict) and theirs != [block + 1 for block in stored]:
        return given.layers
    return format_layers([block_before(layer) for layer in theirs])


def _read(
    path: Path, label: str | None, chosen: Format | None, depth: int | None
) -> tuple[Format, dict[str, Stored], Settings]:
    if is_skillbench_file(path):
        raise InputError("it is a SkillBench file already; use it as it is")
    container = CONTAINERS.get(path.suffix.lower()) or (chosen or formats_for(path)[0]).container
    content = container.read(path)
    format = chosen or recognise(content, path, depth)
    stored = format.read(content, path)
    if label and len(stored) > 1:
        raise InputError(f"its {len(stored)} directions have names; import it without one")
    return (
        format,
        {label or name: value for name, value in stored.items()},
        format.settings(content),
    )


def _place(stored: Stored, given: Given, taken: int) -> Tensor:
    """`[blocks, width]`, if that fits in the limit beside the bytes that are `taken`."""
    width, depth = _width(stored, given.model), given.depth
    if isinstance(stored, Tensor) and stored.ndim == 2:
        _check_rows(len(stored), depth)
        check_size(taken + stored.nbytes)
        return stored.clone()  # it may still map the file
    if depth is None:
        raise InputError("it does not say the model's depth; give --model, or import with --depth")
    check_size(taken + 4 * depth * width)
    vectors = torch.zeros(depth, width)
    if isinstance(stored, Tensor):
        if given.layers is None:
            raise InputError("it holds a vector without a block; say which with --layers")
        vectors[parse_layers(given.layers, depth)] = stored
        return vectors
    for block, vector in stored.items():
        if not -depth <= block < depth:
            raise InputError(
                f"it has a vector for block {block}, but the model's are 0-{depth - 1}; "
                "name the model that it was made for"
            )
        if block < 0 and block + depth in stored:
            raise InputError(f"it has two vectors for block {block + depth}; keep one")
        vectors[block] = vector
    return vectors


def _width(stored: Stored, model: Outline | None) -> int:
    if isinstance(stored, Tensor) and stored.ndim not in (1, 2):
        raise InputError(f"it holds shape {list(stored.shape)}; save [blocks, width] or [width]")
    widths = {v.shape[-1] for v in (stored.values() if isinstance(stored, dict) else [stored])}
    if len(widths) != 1:
        raise InputError(f"it needs vectors of one width, not {sorted(widths) or 'none'}; check it")
    width = widths.pop()
    if model and width != model.width:
        raise InputError(
            f"its vectors have width {width}, but {model.name} has {model.width}; "
            "name the model that they were made for"
        )
    return width


def _check_rows(rows: int, depth: int | None) -> None:
    if depth not in (None, rows):
        remedy = (
            "if row 0 is the embedding's, import it with --format persona-vectors"
            if rows - 1 == depth
            else "check the model and --format"
        )
        raise InputError(f"it has rows for {rows} blocks, but the model has {depth}; {remedy}")


def _join(earlier: Tensor | None, vectors: Tensor) -> Tensor:
    if not vectors.isfinite().all():
        raise InputError("it holds values that are not finite in float32; make it again")
    if not vectors.any():
        raise InputError("a direction in it is zero at every block; make it again")
    if earlier is None:
        return vectors
    if earlier.shape != vectors.shape or (earlier.any(dim=1) & vectors.any(dim=1)).any():
        raise InputError(
            "it overlaps an earlier file or has another shape; "
            "leave one out, or give each a name with NAME=FILE"
        )
    return earlier + vectors


def _recommend(direction: Direction, format: Format, stated: Settings) -> Direction:
    blocks, layers = direction.blocks, stated.layers
    if layers is not None:
        if not set(blocks) & set(parse_layers(layers, len(direction.vectors))):
            raise InputError(
                f"{direction.name!r} is zero at layers={layers}; "
                f"choose from {format_layers(blocks)}"
            )
    elif format.one_block and blocks[1:]:
        logger.warning(
            "%s steers one block at a time, but %r will steer %d unless you choose with layers.",
            *(format.name, direction.name, len(blocks)),
        )
    usual = {"alpha": 1, "scale": "raw", "positions": format.positions}
    settings = Settings.parse(**usual | {"layers": format_layers(blocks)} | stated.stated())
    return replace(direction, recommended=settings)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

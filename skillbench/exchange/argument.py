"""What a `directions` argument names."""

import logging
import os

from torch import nn

from skillbench.defaults import DEFAULT_MODEL
from skillbench.exchange.imports import Given, import_files
from skillbench.exchange.outline import outline_of
from skillbench.exchange.sources import is_skillbench_file, locate
from skillbench.interventions.direction_set import DirectionSet
from skillbench.models.blocks import Layers

logger = logging.getLogger(__name__)


def open_directions(
    source: str | os.PathLike[str],
    model: str | nn.Module | None = DEFAULT_MODEL,
    *,
    revision: str = "main",
    layers: Layers | None = None,
    format: str | None = None,
    depth: int | None = None,
) -> DirectionSet:
    """A shipped set, a file of SkillBench or another tool, or `hf://owner/repo[@rev]/path`.

    The other arguments supply what another tool's file leaves out. `model` (a name at `revision`,
    or a loaded model) or else `depth` gives the number of blocks; no weights are read. `layers`
    says where a lone vector belongs, and `format` overrides what the file looks like.
    """
    path = locate(source, str(getattr(model, "name_or_path", model or DEFAULT_MODEL)))
    if is_skillbench_file(path):
        if format or depth:
            logger.warning("%s is a SkillBench file, so format and depth are not used.", source)
        return DirectionSet.load(path)
    outline = None if model is None else outline_of(model, revision)
    return import_files([(None, path)], Given(outline, format, depth, layers))

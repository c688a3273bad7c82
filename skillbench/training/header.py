"""The header of a trained file, and whether an earlier file is part of the same training."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from skillbench.engine import Backend
from skillbench.interventions.direction_file import Metadata
from skillbench.interventions.direction_set import DirectionSet
from skillbench.leaderboard.runs.records import first_difference, weights_differ
from skillbench.models.spec import commit_of
from skillbench.tasks.inputs.errors import InputError
from skillbench.training.examples import Example, tokenised

logger = logging.getLogger(__name__)

_TEXTS_FOR_NORMS = 16
_MUST_MATCH = {"model", "revision", "method", "method_settings", "data", "recommended"}
_MAY_DIFFER = {"data": {"source"}, "method_settings": {"fingerprint"}}
"""The data is told by its hash, and fingerprints compare only within one of their versions."""


def header(
    backend: Backend, examples: Sequence[Example], revision: str, **about_method: Any
) -> Metadata:
    """`about_method`, and the model. The residual norms are those of the first few examples."""
    model = backend.description
    texts = [(*c.prompt, *c.tokens[:-1]) for c in tokenised(backend, examples[:_TEXTS_FOR_NORMS])]
    norms = torch.stack([state.norm(dim=-1) for _, state in backend.stream_states(texts)])
    about_method["method_settings"] |= {"dtype": model.dtype, "fingerprint": model.fingerprint}
    return Metadata(
        model=model.name,
        revision=commit_of(model.name, revision),
        residual_norms=norms.median(dim=0).values.tolist(),
        **about_method,
    )


def fingerprint_in(metadata: Metadata) -> str | None:
    """The fingerprint of the model that was trained on. The oldest files have none."""
    return metadata.method_settings.get("fingerprint")


def earlier_work(path: Path, metadata: Metadata) -> DirectionSet | None:
    """What an earlier attempt at the same training left in this file."""
    if not path.exists():
        return None
    done = DirectionSet.load(path)
    ours, theirs = (
        each.model_dump(include=_MUST_MATCH, exclude=_MAY_DIFFER)
        for each in (metadata, done.metadata)
    )
    if difference := first_difference(ours, theirs):
        raise InputError(f"{path} was trained differently ({difference}); name another folder")
    if weights_differ(fingerprint_in(metadata), fingerprint_in(done.metadata)):
        raise InputError(
            f"{path} was trained when {metadata.model} had other weights or another tokenizer; "
            "name another folder"
        )
    if fingerprint_in(done.metadata) is None:
        logger.warning("%s has no fingerprint, so the model is assumed to be unchanged.", path)
    return done

"""The random rotation behind the `random` control."""

import hashlib

import numpy as np
import torch
from torch import Tensor

# An eigenvalue of a matrix of cosines that is this small is the rounding of a zero.
_ROUNDING = 1e-12


def rotate_randomly(vectors: Tensor, key: str) -> Tensor:
    """`vectors`, `[..., width]`, all under one uniformly random rotation that `key` names.

    Lengths and angles are kept, and negating the vectors negates the result. A rotation matters
    only on the vectors' span, so just that many random axes are drawn, and not `width` of them.
    """
    entropy = np.frombuffer(hashlib.sha256(key.encode()).digest(), "<u4")
    # NumPy keeps the stream of RandomState, unlike that of Generator, the same in every release.
    dice = np.random.RandomState(entropy)
    present = vectors.any(dim=-1)
    rows = vectors[present].double()  # [count, width]
    count, width = rows.shape
    rotated = torch.zeros_like(vectors)
    if count:
        # Angles cannot tell v from −v, so the side of a random plane on which v lies does.
        side = (rows[0] @ torch.from_numpy(dice.standard_normal(width))).sign()
        coordinates = rows if count >= width else side * _coordinates_in_span(rows)
        rotated[present] = (coordinates @ _random_axes(min(count, width), width, dice)).to(vectors)
    return rotated + 0  # no negative zeros, which would change a digest


def _coordinates_in_span(rows: Tensor) -> Tensor:
    """`[count, count]`: rows with the same lengths and angles.

    The symmetric square root is unique, so it does not depend on how a machine picks eigenvectors.
    """
    lengths: Tensor = rows.norm(dim=1, keepdim=True)
    values, axes = torch.linalg.eigh((rows / lengths) @ (rows / lengths).T)
    roots = torch.where(values > _ROUNDING, values, 0).sqrt()
    cosine_root: Tensor = (axes * roots) @ axes.T
    return lengths * cosine_root


def _random_axes(count: int, width: int, dice: np.random.RandomState) -> Tensor:
    """`[count, width]`: orthonormal rows, uniform among all such."""
    q, r = torch.linalg.qr(torch.from_numpy(dice.standard_normal((width, count))))
    axes: Tensor = q * r.diagonal().sign()  # QR's own choice of signs is not uniform
    return axes.T

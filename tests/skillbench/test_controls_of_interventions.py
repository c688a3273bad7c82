"""The controls that every kind of intervention makes of itself."""

import hashlib
from dataclasses import replace

import pytest
import torch
from scipy import stats

from skillbench import Direction, InputError, Settings, Steering, intervention_of
from skillbench.interventions.low_rank import LowRank
from skillbench.interventions.rotation import rotate_randomly
from skillbench.interventions.settings import has_flipped

ALONG_A_VECTOR = ["add", "ablate", "clamp", "rotate"]


def normal(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def correlated(seed=0, depth=4, width=32):
    """As a real direction is: its blocks have a cosine near 0.9."""
    vectors = normal(width, seed=seed) + 0.3 * normal(depth, width, seed=seed + 100)
    return Direction(vectors, residual_norms=[10 * (1 + block) for block in range(depth)])


def low_rank(seed=0):
    basis = torch.linalg.qr(normal(4, 32, 2, seed=seed)).Q.mT
    return Direction.of_low_rank(LowRank(basis, normal(4, 2, 32, seed=9), normal(4, 2, seed=8)))


def moves(intervention):
    hidden = normal(5, 32, seed=7)
    return torch.stack([intervention.edit(block, hidden) - hidden for block in range(4)])


@pytest.mark.parametrize(
    "vectors",
    [
        correlated().vectors * torch.tensor([[0], [1e-6], [1], [300]]),
        correlated().vectors[:1].expand(4, 32),  # one vector at every block
        correlated(depth=9, width=4).vectors,  # more blocks than dimensions
        correlated(depth=36, width=4096).vectors,
    ],
)
def test_a_rotation_keeps_lengths_and_angles_and_commutes_with_flipping(vectors):
    own = Steering(vectors)
    control = own.rotated("key")
    torch.testing.assert_close(control.offsets.norm(dim=1), vectors.norm(dim=1), rtol=1e-5, atol=0)
    before, after = (
        torch.cosine_similarity(v[:, None], v[None], dim=-1) for v in (vectors, control.offsets)
    )
    torch.testing.assert_close(after, before)
    assert control.blocks == own.blocks
    assert control == own.rotated("key")
    assert len({own, control, own.rotated("another")}) == 3
    assert own.flipped().rotated("key") == control.flipped()


def test_a_rotation_is_uniform():
    """On the sphere in three dimensions, each coordinate of a uniform point is uniform."""
    vectors = torch.tensor([[1.0, 0, 0], [0.8, 0.6, 0]])
    draws = torch.stack([rotate_randomly(vectors, str(key)) for key in range(1000)])
    normals = torch.linalg.cross(draws[:, 0], draws[:, 1]) / 0.6
    for coordinate in torch.cat([draws.flatten(1), normals], dim=1).T:
        assert stats.kstest(coordinate, stats.uniform(-1, 2).cdf).pvalue > 0.001


def test_a_key_names_the_same_rotation_for_ever():
    """Stored runs name their random controls by key."""
    rotated = rotate_randomly(torch.tensor([[3.0, 4, 0], [0, 1, 1]]), "control/skill/0")
    assert rotated.flatten().tolist() == pytest.approx(
        [-2.56564, -3.57682, 2.37147, -1.17977, 0.22332, 0.74718], abs=1e-5
    )


def test_an_addition_keeps_the_digest_of_the_release():
    steering = Steering(correlated().vectors, "all")
    digest = hashlib.sha256(steering.offsets.numpy().tobytes() + b"all").hexdigest()
    assert repr(steering) == f"Steering({digest})"
    assert replace(steering, offsets=0 - steering.offsets) == steering.flipped()


@pytest.mark.parametrize("operation", ALONG_A_VECTOR)
def test_a_control_is_the_same_operation_along_another_direction(operation):
    settings = Settings(operation=operation, alpha=0.7, layers="1-2", positions="all")
    direction = correlated()
    own = intervention_of(direction, settings)
    donor = replace(correlated(1), recommended=Settings(alpha=50, layers=3, operation="rotate"))
    turned = Direction(rotate_randomly(direction.vectors * torch.tensor([[0], [1], [1], [0]]), "k"))
    for control, along in ((own.rotated("k"), turned), (own.along(donor), donor)):
        assert (control.blocks, control.positions) == ([1, 2], "all")
        torch.testing.assert_close(moves(control), moves(intervention_of(along, settings)))
    if has_flipped(operation):
        assert own.flipped() == intervention_of(-direction, settings) != own


@pytest.mark.parametrize("settings", [{"operation": "ablate"}, {"operation": "clamp", "alpha": 0}])
def test_ablation_has_no_flipped_control(settings):
    with pytest.raises(InputError, match="no flipped"):
        intervention_of(correlated(), Settings(**settings)).flipped()


def test_a_donor_takes_the_length_at_each_block():
    own = Steering.of(correlated(), Settings(scale="residual", alpha=0.1))
    assert own.along(correlated(1)).offsets.norm(dim=1).tolist() == pytest.approx([0, 0, 3, 4])


@pytest.mark.parametrize(
    ("donor", "message"),
    [
        (Direction(torch.eye(4, 32) * torch.tensor([[1], [1], [1], [0]])), "at blocks 3"),
        (Direction(torch.ones(4, 8)), "width 8"),
        (low_rank(), "cannot control each other"),
    ],
)
def test_a_donor_that_cannot_be_matched_is_refused(donor, message):
    with pytest.raises(InputError, match=message):
        Steering.of(correlated()).along(donor)


def test_the_controls_of_a_low_rank_edit():
    settings = Settings(alpha=0.5, layers="2-3")
    own = intervention_of(low_rank(), settings)
    random = moves(own.rotated("k"))
    torch.testing.assert_close(random.norm(dim=-1), moves(own).norm(dim=-1))
    assert torch.cosine_similarity(random[2:], moves(own)[2:], dim=-1).abs().max() < 0.6
    torch.testing.assert_close(moves(own.flipped()), -moves(own))
    opposite = intervention_of(-low_rank(), settings)
    torch.testing.assert_close(moves(opposite.rotated("k")), -random)
    assert own.along(low_rank(1)) == intervention_of(low_rank(1), settings) != own


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ({}, (2 / 30 + 2 / 40) / 2),
        ({"alpha": 0}, 0),
        ({"scale": "residual", "alpha": -0.1, "operation": "rotate"}, 0.1),
        ({"operation": "clamp"}, None),
    ],
)
def test_the_push_as_a_share_of_the_residual_norm(settings, share):
    assert intervention_of(correlated(), Settings(**settings)).residual_share == pytest.approx(
        share
    )
    assert Steering(torch.ones(4, 32)).residual_share is None


def test_a_shape_alone_can_be_checked():
    intervention_of(low_rank()).check((4, 32))
    with pytest.raises(InputError, match="has 6 of width 32"):
        intervention_of(low_rank()).check((6, 32))

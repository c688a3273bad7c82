import pickle

import pytest
import torch

from skillbench import InputError, Settings, Steering
from skillbench.engine.vllm.programs import programs_of
from skillbench.engine.vllm.server_side import run
from skillbench.interventions.low_rank import LowRank
from skillbench.interventions.low_rank_edit import LowRankEdit
from skillbench.interventions.steering import intervention_of


def custom(function):
    class Custom(Steering):
        def edit(self, block, hidden):
            return function(hidden, self.offsets[block])

    return Custom(torch.linspace(-1, 1, 4 * 32).view(4, 32))


def assert_same_edit(intervention):
    programs = pickle.loads(pickle.dumps(programs_of(intervention, 32)))
    assert list(programs) == intervention.blocks
    states = 5 * torch.randn(7, 32, generator=torch.Generator().manual_seed(3))
    with torch.inference_mode():
        for block, program in programs.items():
            for some in (states, states[:1]):
                torch.testing.assert_close(run(program, some), intervention.edit(block, some))


@pytest.mark.parametrize("operation", ["add", "ablate", "clamp", "rotate"])
def test_a_program_does_what_its_operation_does(directions, operation):
    assert_same_edit(intervention_of(directions["a"], Settings(operation=operation, alpha=0.7)))


def test_a_low_rank_edit_and_its_control():
    torch.manual_seed(0)
    matrices = LowRank(torch.randn(4, 2, 32) / 8, torch.randn(4, 2, 32) / 8, torch.randn(4, 2))
    edit = LowRankEdit(matrices, torch.tensor([0, 1, 0, 0.5]))
    assert_same_edit(edit)
    assert_same_edit(edit.rotated("key"))


@pytest.mark.parametrize(
    "function",
    [
        lambda h, v: torch.where((h @ v)[:, None] > 0, h + v, h),
        lambda h, v: h.clone().mul_(2).add_(v),
        lambda h, v: h.scatter(1, h.topk(3).indices, 0.0),
        lambda h, v: torch.cat(h.split(16, dim=1)[::-1], dim=1),
        lambda h, v: (h.double() + torch.ones(len(h), 1)).to(h),
    ],
)
def test_an_edit_of_the_users_own(function):
    assert_same_edit(custom(function))


@pytest.mark.parametrize(
    "function",
    [
        lambda h, v: h + v if h.sum() > 0 else h,
        lambda h, v: h + h.numpy().max() * v,
        lambda h, v: h - h.mean(dim=0),
        lambda h, v: h + torch.randn_like(h),
    ],
)
def test_an_edit_that_no_program_equals_is_refused(function):
    with pytest.raises(InputError, match="cannot be sent to a vLLM server"):
        programs_of(custom(function), 32)


def test_only_the_blocks_own_vector_travels_and_it_follows_the_states_device(directions):
    steering = intervention_of(directions["a"], Settings(layers=2))
    program = programs_of(steering, 32)[2]
    assert [each.untyped_storage().nbytes() for each in program[1].values()] == [32 * 4]
    assert run(program, torch.empty(3, 32, device="meta")).shape == (3, 32)

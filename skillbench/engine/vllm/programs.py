"""An intervention as plain data: the tensor operations that its `edit` performs on one state.

So a server that has only torch can apply any intervention, another package's too.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from skillbench.engine.vllm.server_side import Program, Step, run
from skillbench.interventions.intervention import Intervention
from skillbench.tasks.inputs.errors import InputError, first_line


def programs_of(intervention: Intervention, width: int) -> dict[int, Program]:
    """A program for each edited block, tried on states other than the one it was recorded on."""
    states = torch.randn(4, width, generator=torch.Generator().manual_seed(0))
    states *= torch.tensor([[1.0], [0.1], [10.0], [1000.0]])
    programs = {}
    for block in intervention.blocks:
        edit = partial(intervention.edit, block)
        wanted = edit(states[1:])
        try:
            programs[block] = _recorded(edit, states[:1])
            errors = (run(programs[block], states[1:]) - wanted).norm(dim=1)
        except RuntimeError as error:
            raise _unsendable(first_line(error)) from error
        if (errors > 1e-4 * torch.maximum(wanted.norm(dim=1), states[1:].norm(dim=1))).any():
            raise _unsendable("its tensor operations alone give other states")
    return programs


def _unsendable(cause: str) -> InputError:
    return InputError(
        f"this edit cannot be sent to a vLLM server ({cause}); write it as torch operations on "
        "each token's state, with torch.where for any branch, or use SkillBench's own engine"
    )


def _recorded(edit: Callable[[Tensor], Tensor], state: Tensor) -> Program:
    with torch.no_grad(), _Recorder(state) as recorder:
        edited = edit(state)
    return recorder.steps, recorder.constants, recorder.refer_to(edited)["name"]


class _Recorder(TorchDispatchMode):
    """Notes the operations that depend on the state. What the others compute is a constant."""

    def __init__(self, state: Tensor) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.steps: list[Step] = []
        self.constants: dict[str, Tensor] = {}
        self._names = {state: "state"}  # of the tensors that depend on it, which hash by identity

    def __torch_dispatch__(
        self, operator: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        keywords = keywords or {}
        if not self._depends([*arguments, *keywords.values()]):
            return operator(*arguments, **keywords)
        given = self.refer_to(arguments)
        named = {key: self.refer_to(value) for key, value in keywords.items()}
        returned = operator(*arguments, **keywords)
        results = returned if isinstance(returned, list | tuple) else [returned]
        if not all(map(torch.is_tensor, results)):
            raise RuntimeError("it takes a number or a condition out of the state")
        names = [f"result {len(self.steps)}.{nth}" for nth in range(len(results))]
        self._names.update(zip(results, names, strict=True))
        self.steps.append((str(operator), given, named, names))
        return returned

    def _depends(self, argument: Any) -> bool:
        if isinstance(argument, list | tuple):
            return any(map(self._depends, argument))
        return isinstance(argument, Tensor) and argument in self._names

    def refer_to(self, argument: Any) -> Any:
        """The argument as a step holds it."""
        if isinstance(argument, list | tuple):
            return tuple(map(self.refer_to, argument))
        if isinstance(argument, torch.device):
            return {"name": "device"}
        if not isinstance(argument, Tensor):
            return argument
        if argument in self._names:
            return {"name": self._names[argument]}
        name = f"constant {len(self.constants)}"
        self.constants[name] = argument.detach().clone()  # a view would take its whole base along
        return {"name": name}

"""What the engine does for devices that are not here, as far as a CPU can show."""

from types import SimpleNamespace

import pytest
import torch
from torch.torch_version import TorchVersion

from skillbench import Engine, Request
from skillbench.engine import Continuation, limits
from skillbench.engine.devices import misreads_pooled_attention


@pytest.mark.parametrize("name", ["llama", "opt"])
def test_no_pass_may_use_cudnn_attention(tiny, tokenizer, name):
    model, allowed = tiny(name), []
    model.register_forward_hook(lambda *_: allowed.append(torch.backends.cuda.cudnn_sdp_enabled()))
    engine = Engine(model, tokenizer, progress=False)
    engine.generate([Request((5, 6), None, 1)])
    engine.score([Continuation((5,), (6,))])
    list(engine.stream_states([(5, 6)]))
    assert allowed == [False] * 3
    assert torch.backends.cuda.cudnn_sdp_enabled()


@pytest.mark.parametrize(("version", "misreads"), [("2.9.1", True), ("2.13.0", False)])
def test_mps_needs_a_recent_torch_for_the_fast_path(monkeypatch, version, misreads):
    monkeypatch.setattr(torch, "__version__", TorchVersion(version))
    assert misreads_pooled_attention(torch.device("mps")) == misreads
    assert not misreads_pooled_attention(torch.device("cuda"))


@pytest.mark.parametrize(("gibibytes", "rows"), [(0, 32), (4, 128), (70, 1024)])
def test_an_accelerators_limits_follow_its_free_memory(model, monkeypatch, gibibytes, rows):
    monkeypatch.setattr(limits, "free_memory", lambda _: gibibytes * 2**30)
    on_mps = SimpleNamespace(config=model.config, dtype=model.dtype, device=torch.device("mps"))
    chosen = limits.Limits.for_model(on_mps)
    assert (chosen.rows, chosen.step) == (rows, 8 * rows)

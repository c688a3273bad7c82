import pytest
import torch

from skillbench.models.spec import choose_dtype


@pytest.mark.parametrize(("native", "chosen"), [(True, torch.bfloat16), (False, torch.float32)])
def test_only_auto_follows_the_cpu(monkeypatch, native, chosen):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert choose_dtype("auto", torch.device("cpu")) == chosen
    assert choose_dtype("float32", torch.device("cpu")) == torch.float32

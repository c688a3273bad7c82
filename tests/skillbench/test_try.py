import json

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from skillbench.cli import main
from skillbench.models.chat import chat_tokens


@pytest.fixture
def tried(model_folder, direction_file, capsys):
    def command(options, directions=direction_file):
        start = ["try", "hello", "--json", "--model", model_folder, "--directions", str(directions)]
        assert main([*start, *options.split()]) == 0
        printed = capsys.readouterr()
        return json.loads(printed.out), printed.err

    return command


def test_the_push_is_a_share_of_the_residual_norm(tried):
    result, remarks = tried("--select a --alpha 3 --layers 1 --max-new-tokens 2")
    assert result["residual_share"] == pytest.approx(3 / 20)
    assert "pushes by 15% of the residual norm" in remarks
    assert "loop" not in remarks


@torch.no_grad()
def test_a_file_without_norms_is_measured_on_the_prompt(tried, model_folder, tmp_path):
    torch.save({1: torch.full((32,), 0.5)}, tmp_path / "v.pt")
    result, _ = tried("--max-new-tokens 1", tmp_path / "v.pt")
    tokens = chat_tokens(
        AutoTokenizer.from_pretrained(model_folder), "hello", enable_thinking=False
    )
    model = AutoModelForCausalLM.from_pretrained(model_folder)
    state = model(torch.tensor([tokens]), output_hidden_states=True).hidden_states[2][0, -1]
    assert result["residual_share"] == pytest.approx(8**0.5 / state.norm().item(), rel=1e-3)


def test_a_loop_that_steering_made_is_named(tried):
    result, remarks = tried("--select a --alpha 9000 --layers 3 --max-new-tokens 70")
    assert result["looped"]
    assert "It made the response loop. Try an --alpha below 9000" in remarks


def test_the_operation_is_obeyed(tried):
    options = "--select a --layers all --alpha 0 --max-new-tokens 16"
    (added, _), (clamped, remarks) = tried(options), tried(f"{options} --operation clamp")
    assert added["steered"] == added["base"] != clamped["steered"]
    assert clamped["steering"]["operation"] == "clamp"
    assert "depends on the state" in remarks

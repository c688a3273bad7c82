"""Training that release 0140502 left unfinished goes on to the result that the release gave.

The release wrote `samples/training-v1` with `COMMANDS` on the model of `save_model`. `unfinished`
holds what a kill left, and `finished` the last file of an unbroken run.
"""

import shutil
from pathlib import Path

import pytest
import torch

from skillbench import DirectionSet
from skillbench.cli import main

SAMPLES = Path(__file__).with_name("samples") / "training-v1"
COMMANDS = {
    "likelihood": "--skills detect_carry,list_length,list_index --limit 5 --steps 4 --batch-size 2",
    "reps": "--method reps --skills dfs_vs_bfs --limit 2 --steps 2 --batch-size 1",
}


def save_model(model, tokenizer):
    """Its weights come from a seed of their own, so they outlast changes to transformers."""
    generator = torch.Generator().manual_seed(0)
    for name, weight in sorted(model.named_parameters()):
        weight.data = 0.3 * torch.randn(weight.shape, generator=generator) + ("norm" in name)
    model.save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")


def train(method):
    return main(f"train {COMMANDS[method]} --model tiny --dtype float32 -o {method}".split())


@pytest.mark.parametrize(
    ("method", "kept", "last"),
    [
        ("likelihood", "directions", "directions"),
        ("reps", "dfs_vs_bfs/step-001", "dfs_vs_bfs/step-002"),
    ],
)
def test_it_resumes(model, tokenizer, tmp_path, monkeypatch, method, kept, last):
    monkeypatch.chdir(tmp_path)
    save_model(model, tokenizer)
    shutil.copytree(SAMPLES / "unfinished" / method, method)
    before = DirectionSet.load(f"{method}/{kept}.safetensors")
    assert train(method) == 0

    after = DirectionSet.load(f"{method}/{kept}.safetensors")
    assert all(torch.equal(before[name].vectors, after[name].vectors) for name in before)
    assert after.metadata == before.metadata
    resumed = DirectionSet.load(f"{method}/{last}.safetensors")
    unbroken = DirectionSet.load(SAMPLES / "finished" / f"{method}.safetensors")
    assert sorted(resumed) == sorted(unbroken)
    for name, direction in unbroken.items():
        torch.testing.assert_close(resumed[name].vectors, direction.vectors, atol=1e-3, rtol=0)

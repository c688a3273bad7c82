"""The block numbering, against the tools themselves. A shift by one block must be noticed."""

import os
import shutil
import subprocess

import gguf
import numpy as np
import pytest
import torch

from skillbench import steer
from skillbench.exchange import export_directions, open_directions
from skillbench.interventions.settings import Settings
from skillbench.interventions.steering import Steering

TOKENS = torch.tensor([[5, 17, 99, 42, 7, 200]])
PAIRS = [("yes!", "no."), ("good", "bad"), ("up high", "down"), ("warm day", "cold")]
SETTINGS = {"alpha": 0.3, "scale": "residual", "layers": "1+3", "positions": "all"}


def logits(model, tokens=TOKENS):
    with torch.no_grad():
        return model(tokens).logits


def assert_same(theirs, model, direction, tokens=TOKENS, atol=1e-5):
    """`theirs` holds the logits of the last positions, or of all."""
    steering = direction if isinstance(direction, Steering) else Steering.of(direction)
    gaps = {}
    for shift in (-1, 0, 1):
        with steer(model, Steering(steering.offsets.roll(shift, 0), steering.positions)):
            gaps[shift] = (logits(model, tokens)[:, -theirs.shape[1] :] - theirs).abs().max().item()
    print(f"largest difference in a logit, by shift of blocks: {gaps}")
    assert gaps[0] <= atol
    assert min(gaps[-1], gaps[1]) > 0.1


@pytest.fixture
def export(tmp_path, directions):
    """The file that holds `a` under `SETTINGS`, and what that does here."""

    def write(name, format, model):
        export_directions(directions, tmp_path / name, format, select="a", model=model, **SETTINGS)
        return tmp_path / name, Steering.of(directions["a"], Settings(**SETTINGS))

    return write


@pytest.fixture
def repeng(monkeypatch):
    monkeypatch.setattr(np, "float_", np.float64, raising=False)  # repeng 0.4 predates NumPy 2
    return pytest.importorskip("repeng", reason="needs `pip install --no-deps repeng`")


@pytest.fixture
def steering_vectors():
    reason = "needs `pip install --no-deps steering-vectors`"
    return pytest.importorskip("steering_vectors", reason=reason)


def under_repeng(repeng, model, vector):
    wrapped = repeng.ControlModel(model, list(vector.directions))
    wrapped.set_control(vector)
    return logits(wrapped)


def test_from_repeng(repeng, tiny, model, make_tokenizer, tmp_path):
    dataset = [repeng.DatasetEntry(*pair) for pair in PAIRS]
    vector = repeng.ControlVector.train(model, make_tokenizer(pad_token="<|end|>"), dataset) * 4
    vector.export_gguf(tmp_path / "v.gguf")
    (direction,) = open_directions(tmp_path / "v.gguf", model).values()
    assert_same(under_repeng(repeng, tiny(), vector), model, direction)


def test_to_repeng(repeng, tiny, model, export):
    path, steering = export("v.gguf", "gguf", model)
    vector = repeng.ControlVector.import_gguf(path)
    assert vector.model_type == "llama"
    assert_same(under_repeng(repeng, tiny(), vector), model, steering)


def test_from_steering_vectors(steering_vectors, model, make_tokenizer, tmp_path):
    tokenizer = make_tokenizer(pad_token="<|end|>")
    vector = steering_vectors.train_steering_vector(model, tokenizer, PAIRS, layers=[0, -2])
    torch.save(vector.layer_activations, tmp_path / "v.pt")
    with vector.apply(model):
        theirs = logits(model)
    assert_same(theirs, model, *open_directions(tmp_path / "v.pt", model).values())


def test_to_steering_vectors(steering_vectors, model, export):
    path, steering = export("v.pt", "steering-vectors", model)
    with steering_vectors.SteeringVector(torch.load(path, weights_only=True)).apply(model):
        theirs = logits(model)
    assert_same(theirs, model, steering)


def under_lm_eval(model, tokenizer, path):
    from lm_eval.models.hf_steered import SteeredModel

    return SteeredModel(model, str(path), "cpu", tokenizer=tokenizer).forward(TOKENS).logits


def test_from_lm_eval(model, make_tokenizer, directions, tmp_path):
    rows = directions["a"].vectors
    hooks = {
        f"layers.{n}": {"steering_vector": rows[n], "steering_coefficient": c, "action": "add"}
        for n, c in [(0, 2.5), (2, -0.7)]
    }
    torch.save(hooks, tmp_path / "v.pt")
    theirs = under_lm_eval(model, make_tokenizer(), tmp_path / "v.pt")
    assert_same(theirs, model, *open_directions(tmp_path / "v.pt", model).values())


@pytest.mark.parametrize("name", ["llama", "gpt2", "gpt_neox", "opt"])
def test_to_lm_eval(tiny, make_tokenizer, export, name):
    model = tiny(name)
    path, steering = export("v.pt", "lm-eval", model)
    assert_same(under_lm_eval(model, make_tokenizer(), path), model, steering)


@pytest.mark.parametrize(
    ("values", "biased"), [((2.5, -0.7), False), ((0, 0), False), ((0, 3), True)]
)
def test_clamping_from_lm_eval(model, make_tokenizer, directions, tmp_path, values, biased):
    rows, biases = directions["a"].vectors, directions["b"].vectors
    hooks = {
        f"layers.{n}": {"steering_vector": rows[n], "steering_coefficient": c, "action": "clamp"}
        | {"bias": biases[n] if biased else None}
        for n, c in zip((0, 2), values, strict=True)
    }
    torch.save(hooks, tmp_path / "v.pt")
    theirs = under_lm_eval(model, make_tokenizer(), tmp_path / "v.pt")
    assert (theirs - logits(model)).abs().max() > 0.1
    with steer(model, *open_directions(tmp_path / "v.pt", model).values()):
        torch.testing.assert_close(logits(model), theirs, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "settings",
    [{"operation": "ablate"}, {"operation": "clamp", "alpha": -0.3, "scale": "residual"}],
)
def test_clamping_to_lm_eval(model, make_tokenizer, directions, tmp_path, settings):
    settings = settings | {"layers": "1+3", "positions": "all"}
    export_directions(directions, tmp_path / "v.pt", "lm-eval", select="a", **settings)
    theirs = under_lm_eval(model, make_tokenizer(), tmp_path / "v.pt")
    assert (theirs - logits(model)).abs().max() > 0.1
    with steer(model, directions["a"], **settings):
        torch.testing.assert_close(logits(model), theirs, atol=1e-4, rtol=0)


def save_for_llama_cpp(model, path):
    """The model in float32, with a vocabulary in which byte b is token b + 3."""
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(256)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    spare = [f"<spare{n}>" for n in range(config.vocab_size - 259)]
    writer.add_tokenizer_model("llama")
    writer.add_token_list(["<unk>", "<s>", "</s>", *(f"<0x{b:02X}>" for b in range(256)), *spare])
    writer.add_add_bos_token(False)
    writer.add_add_space_prefix(False)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in model.state_dict().items():
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, not halves
            halves = weight.unflatten(0, (-1, 2, config.head_dim // 2))
            weight = halves.transpose(1, 2).flatten(0, 2)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weight.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


LLAMA_DEBUG = shutil.which("llama-debug", path=os.environ.get("LLAMA_CPP_BIN"))


@pytest.mark.skipif(not LLAMA_DEBUG, reason="needs llama.cpp on PATH or in $LLAMA_CPP_BIN")
def test_to_llama_cpp(model, export, tmp_path):
    path, steering = export("v.gguf", "gguf", model)
    save_for_llama_cpp(model, tmp_path / "model.gguf")
    options = "--offline -m model.gguf -p steer -t 1 -fa off -ctk f32 -ctv f32 --save-logits"
    command = [LLAMA_DEBUG, *options.split(), "--control-vector", path.name]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    theirs = np.fromfile(tmp_path / "data" / "llamacpp-model.bin", np.float32)
    tokens = torch.tensor([list(b"steer")]) + 3
    assert_same(torch.from_numpy(theirs)[None, None], model, steering, tokens, atol=1e-3)

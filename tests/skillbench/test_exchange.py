import json
import random
import zipfile
from types import SimpleNamespace

import gguf
import huggingface_hub
import numpy as np
import pytest
import safetensors.torch
import torch

from skillbench import DirectionSet, steer
from skillbench.cli import main
from skillbench.defaults import SHIPPED_DIRECTIONS, UNNAMED
from skillbench.exchange import export_directions, open_directions
from skillbench.exchange.formats import FORMATS
from skillbench.interventions.settings import Settings
from skillbench.interventions.steering import Steering
from skillbench.tasks.inputs.errors import InputError

ROWS = torch.randn(5, 32, generator=torch.Generator().manual_seed(0))
V, W = ROWS[0].clone(), ROWS[1].clone()


def hook(**changes):
    return {"steering_vector": V, "steering_coefficient": 1.0, "action": "add"} | changes


def save_gguf(tensors, path, architecture="controlvector"):
    writer = gguf.GGUFWriter(path, architecture)
    for name, tensor in tensors.items():
        writer.add_tensor(name, tensor.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def save_json(content, path):
    text = json.dumps(content, default=torch.Tensor.tolist, indent=1)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")


SAVE = {
    ".gguf": save_gguf,
    ".pt": torch.save,
    ".svec": save_json,
    ".npy": lambda array, path: np.save(path, array),
    ".npz": lambda arrays, path: np.savez_compressed(path, **arrays),
    ".safetensors": safetensors.torch.save_file,
}


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Writes a file in the working folder, as the library behind its suffix does."""
    monkeypatch.chdir(tmp_path)

    def save(name, content):
        path = tmp_path / name
        SAVE[path.suffix](content, path)
        return path

    return save


@pytest.fixture
def run(capsys):
    def command(line, *more, status=0):
        assert main([*line.split(), *map(str, more)]) == status
        printed = capsys.readouterr()
        assert not status or len(printed.err.splitlines()) == 1
        return printed.err if status else printed.out

    return command


def placed(by_block):
    return torch.stack([by_block.get(block, torch.zeros(32)) for block in range(4)])


def file_for(name, folder):
    return folder / ("caa" if name == "caa" else f"out{FORMATS[name].container.suffixes[0]}")


@pytest.mark.parametrize(
    ("name", "content", "expected", "positions"),
    [
        ("v.gguf", {"direction.1": V, "direction.3": W}, placed({1: V, 3: W}), "all"),
        ("v.pt", {"layers.2": hook(steering_coefficient=-3)}, placed({2: -3 * V}), "all"),
        ("v.pt", {"h.0": hook(steering_vector=W[None], bias=None)}, placed({0: W}), "all"),
        ("v.pt", {0: V.bfloat16(), -1: W}, placed({0: V.bfloat16().float(), 3: W}), "all"),
        ("v.pt", {"layer_activations": {1: V}}, placed({1: V}), "all"),
        ("vec_layer_2_Llama-2-7b.pt", V, placed({2: V}), "response"),
        ("v.pt", ROWS, ROWS[1:], "response"),
        ("v.pt", torch.nn.Parameter(ROWS[:4]), ROWS[:4], "all"),
        ("v.pt", np.asfortranarray(ROWS), ROWS[1:], "response"),
        ("v.pt", {"h.1": hook(steering_coefficient=np.float32(2))}, placed({1: 2 * V}), "all"),
        ("v.pt", {2: V.numpy().astype(">f8")}, placed({2: V}), "all"),
        ("v.svec", {"directions": {1: V, 2: W[None]}}, placed({1: V, 2: W}), "all"),
        ("v.npy", ROWS[:4].numpy().astype(">f8"), ROWS[:4], "all"),
        ("v.npz", {"arr_0": ROWS[:4]}, ROWS[:4], "all"),
        ("v.safetensors", {"1": V, "2": W}, placed({1: V, 2: W}), "all"),
    ],
)
def test_a_file_steers_as_its_tool_does(saved, model, name, content, expected, positions):
    directions = open_directions(saved(name, content), model)
    assert list(directions) == [UNNAMED]
    assert Steering.of(directions[UNNAMED]) == Steering(expected, positions)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("scale", ["unit", "residual", "raw"])
def test_an_export_has_the_settings_folded_in(tmp_path, directions, model, name, scale):
    settings = {
        "alpha": -1.5,
        "scale": scale,
        "layers": "1+3",
        "positions": FORMATS[name].positions,
    }
    export_directions(directions, file_for(name, tmp_path), name, select="a - b", **settings)
    (back,) = open_directions(file_for(name, tmp_path), model).values()
    here = Steering.of(directions.combine("a - b", scale=scale), Settings(**settings))
    assert Steering.of(back) == here


@pytest.mark.parametrize("name", ["set.npz", "set.safetensors"])
def test_a_whole_set_keeps_its_names(tmp_path, name):
    vectors = {"file": ROWS[:4], "b": ROWS[1:]}
    export_directions(DirectionSet(vectors), tmp_path / name, scale="raw", layers="all")
    back = open_directions(tmp_path / name, None)
    assert {key: d.vectors.tolist() for key, d in back.items()} == {
        key: tensor.tolist() for key, tensor in vectors.items()
    }


@pytest.mark.parametrize(
    ("name", "settings", "warning"),
    [
        ("gguf", {"positions": "all"}, None),
        ("gguf", {}, "cannot store positions=response"),
        ("gguf", {"positions": "all", "layers": "all"}, "no block 0"),
        ("caa", {"layers": 2}, None),
        ("caa", {"layers": 2, "positions": "all"}, "cannot store positions=all"),
        ("persona-vectors", {}, "one block at a time"),
    ],
)
def test_an_export_warns_of_what_differs(tmp_path, directions, caplog, name, settings, warning):
    export_directions(directions, file_for(name, tmp_path), name, select="a", **settings)
    assert [warning in message for message in caplog.messages] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.pt", {"layers.1": hook(action="scale")}, "action at 'layers.1' is 'scale'"),
        ("v.pt", {"h.1": hook(action="clamp"), "h.2": hook()}, "mixes the actions"),
        (
            "v.pt",
            {f"h.{n}": hook(action="clamp", steering_coefficient=n) for n in (0, 1)},
            "zero at some blocks",
        ),
        ("v.pt", {"layers.1": hook(head_index=0)}, "single head"),
        ("v.pt", {"layers.1": hook(bias=W)}, "bias"),
        ("v.pt", {"layers.1.mlp": hook()}, "'layers.1.mlp' does not name a block"),
        ("v.pt", {"layers.1": hook(steering_vector=None)}, "steering_vector"),
        ("v.pt", {"layers.1": hook(steering_coefficient=[1, 2])}, "not one number"),
        ("v.pt", {"layers.1": hook(steering_coefficient=0)}, "zero at every block"),
        ("v.pt", {"layer_activations": {1: V}, "layer_type": "mlp"}, "layer_type is 'mlp'"),
        ("v.pt", {3: V, -1: W}, "two vectors for block 3"),
        ("v.pt", {4: V}, "block 4, but"),
        ("v.pt", {-5: V}, "block -5, but"),
        ("v.pt", {1: V, 2: W[:8]}, "one width"),
        ("v.pt", {1: V[:8]}, "width 8"),
        ("v.pt", {1: V / 0}, "not finite"),
        ("v.pt", {1: V.to_sparse()}, "real numbers"),
        ("v.pt", {}, "none"),
        ("v.pt", {"calm": {"mean": V, "count": 3}}, r"'calm': {'mean': tensor .32., 'count': int"),
        ("v.pt", {"vector": V, "layer": 3}, r"holds {'vector': tensor .32., 'layer': int}"),
        ("v.pt", np.array([1, "a"], dtype=object), "Python objects"),
        ("v.pt", "text", "real numbers"),
        ("v.pt", ROWS[:3], "rows for 3 blocks"),
        ("v.pt", ROWS.view(5, 2, 16), r"shape \[5, 2, 16\]"),
        ("v.pt", V, "--layers"),
        ("v.npy", ROWS, "--format persona-vectors"),
        ("v.npz", {}, "none"),
        ("v.svec", {"directions": {1: ROWS}, "num_heads": 5}, "single heads"),
        ("v.svec", {"directions": {1: ROWS}}, "positions or heads"),
        ("v.svec", {"directions": {1: [1, "2"]}}, "real numbers"),
        ("v.svec", [], "no table"),
        ("v.gguf", {"direction.999999999999": V}, "block 999999999999, but"),
        ("v.pt", torch.ones(1).expand(2**15, 2**15), "1 GiB"),
        ("v.pt", {n: torch.ones(1).expand(2**27) for n in range(4)}, "1 GiB"),
        ("v.pt", [[[0.5] * 1000] * 1000] * 1000, "1 GiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_used_is_refused_by_name(saved, model, name, content, message):
    path = saved(name, content)
    with pytest.raises(InputError, match=message) as caught:
        open_directions(path, model)
    assert str(path) in str(caught.value)


class Pointers:
    def __reduce__(self):
        return np.ndarray, ((1,), "O", bytes(8))


def test_numpy_is_never_asked_to_make_objects_of_bytes(saved, model):
    with pytest.raises(InputError, match="not an array of real numbers"):
        open_directions(saved("v.pt", Pointers()), model)


class Opens:
    def __reduce__(self):
        return open, ("unpickled", "w")


@pytest.mark.parametrize("name", ["v.pt", "v.npy", "v.npz"])
def test_no_code_is_unpickled(saved, model, tmp_path, name):
    array = np.array([Opens()])
    path = saved(name, {"v.pt": {1: Opens()}, "v.npy": array, "v.npz": {"a": array}}[name])
    with pytest.raises(InputError, match=r"(?i)object"):
        open_directions(path, model)
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize("suffix", SAVE)
def test_a_large_file_is_refused_unread(tmp_path, model, suffix):
    with (tmp_path / f"v{suffix}").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(InputError, match="1 GiB"):
        open_directions(file.name, model)


@pytest.mark.parametrize("name", ["v.npz", "v.pt"])
def test_an_archive_is_measured_before_it_is_unpacked(tmp_path, model, name):
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", b"0")
        archive.getinfo("a.npy").file_size = 2**30 + 1
    with pytest.raises(InputError, match="1 GiB"):
        open_directions(tmp_path / name, model)


@pytest.mark.parametrize("name", FORMATS)
def test_damage_gives_one_line(tmp_path, directions, model, name):
    (path,) = export_directions(directions, file_for(name, tmp_path), name, select="a", layers=2)
    whole, draw = path.read_bytes(), random.Random(0)
    for length in (0, 3, len(whole) // 3, len(whole) - 40):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"^cannot use .*(empty|damaged).*\Z"):
            open_directions(path, model)
    messages = []
    for position in draw.sample(range(min(len(whole), 300)), 40):
        flipped = whole[position] ^ 1 << draw.randrange(8)
        path.write_bytes(whole[:position] + bytes([flipped]) + whole[position + 1 :])
        try:
            open_directions(path, model)  # a flipped value cannot be seen
        except InputError as error:
            messages.append(str(error))
    assert messages
    assert not any("\n" in message for message in messages)


def test_a_gguf_string_misread_as_an_endless_array(tmp_path, directions, model):
    (path,) = export_directions(directions, tmp_path / "v.gguf", select="a", model=model)
    damaged = path.read_bytes().replace(b"model_hint\x08", b"model_hint\x09")
    rest = len(damaged.partition(b"model_hint")[2])
    path.write_bytes(damaged + bytes(-rest % 4))  # the array's int32 values end with the file
    with pytest.raises(InputError, match="ends too early"):
        open_directions(path, model)


def test_a_skillbench_file_needs_no_model_whatever_its_name(tmp_path, directions):
    directions.save(tmp_path / "set.pt")
    assert open_directions(tmp_path / "set.pt", "no such model").sha256 == directions.sha256
    assert open_directions("default").sha256 == DirectionSet.load(SHIPPED_DIRECTIONS).sha256


def test_the_config_alone_gives_the_depth(saved, tiny, tmp_path):
    tiny("gpt2").config.save_pretrained(tmp_path / "gpt2")
    directions = open_directions(saved("v.npy", V), "gpt2", layers=-1)
    assert torch.equal(Steering.of(directions[UNNAMED]).offsets, placed({3: V}))
    export_directions(directions, "out.pt", "lm-eval")
    assert list(torch.load("out.pt", weights_only=True)) == ["h.3"]


@pytest.fixture
def hub(monkeypatch, saved):
    """Stands in for the download, and notes each call."""
    state = SimpleNamespace(calls=[], size=1, path=saved("v.gguf", {"direction.1": V}))

    def download(repo_id, filename, *, repo_type, revision, dry_run):
        state.calls.append((repo_id, filename, repo_type, revision, dry_run))
        if "missing" in filename:
            raise huggingface_hub.errors.LocalEntryNotFoundError("not there\nat all")
        return SimpleNamespace(file_size=state.size) if dry_run else str(state.path)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return state


@pytest.mark.parametrize(
    ("address", "call"),
    [
        ("hf://o/r/v.gguf", ("o/r", "v.gguf", "model", None)),
        ("hf://o/r@v2/sub/v.gguf", ("o/r", "sub/v.gguf", "model", "v2")),
        ("hf://datasets/o/r@refs/pr/1/v.gguf", ("o/r", "v.gguf", "dataset", "refs/pr/1")),
    ],
)
def test_a_hub_address(hub, model, address, call):
    assert open_directions(address, model)[UNNAMED].blocks == [1]
    assert hub.calls == [(*call, True), (*call, False)]


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("hf://o", "owner/repo"),
        ("hf://o/r", "names no file"),
        ("hf://o/r/missing.pt", r"HF_TOKEN \(not there\)"),
        ("hf://o/r/v.gguf", "1 GiB"),
    ],
)
def test_nothing_is_downloaded_in_vain(hub, model, address, message):
    hub.size = 2**30 + 1
    with pytest.raises(InputError, match=message):
        open_directions(address, model)
    assert all(dry_run for *_, dry_run in hub.calls)


def test_import_joins_and_names_files(saved, run, model_folder):
    saved("vec_layer_1_m.pt", V), saved("vec_layer_2_m.pt", W), saved("x=y.pt", {-1: W})
    run(
        "directions import vec_layer_1_m.pt vec_layer_2_m.pt b=x=y.pt --name a -o set --model",
        model_folder,
    )
    directions = DirectionSet.load("set")
    assert Steering.of(directions["a"]) == Steering(placed({1: V, 2: W}), "response")
    assert Steering.of(directions["b"]) == Steering(placed({3: W}), "all")
    assert directions.metadata.model == model_folder


def test_an_array_that_numpy_1_pickled(tmp_path, model):
    torch.save(V.numpy(), path := tmp_path / "v.pt", _use_new_zipfile_serialization=False)
    assert b"numpy._core." in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"numpy._core.", b"numpy.core."))
    assert torch.equal(open_directions(path, model, layers=1)[UNNAMED].vectors, placed({1: V}))


@pytest.mark.parametrize(
    ("layer", "options"),
    [
        (2, ""),
        (2, "--layers 2"),
        (2, "--layers 1"),
        (None, "--format refusal-direction --layers 2"),
    ],
)
@torch.no_grad()
def test_refusal_directions_layer_is_a_blocks_input(saved, run, model, layer, options):
    path, tokens = saved("direction.pt", V.double()), torch.tensor([[5, 17, 99]])
    if layer:
        save_json({"pos": -1, "layer": layer}, path.with_name("direction_metadata.json"))
    run(f"directions import direction.pt --depth 4 -o set {options}")
    with steer(model, DirectionSet.load("set")[UNNAMED]):
        ours = model(tokens).logits
    with model.model.layers[2].register_forward_pre_hook(lambda _, a: (a[0] + V, *a[1:])):
        torch.testing.assert_close(ours, model(tokens).logits)


def test_a_caa_folder_of_several_models(saved, run, model, tmp_path):
    saved("vec_layer_1_a-7b.pt", V), saved("vec_layer_1_b_1.5.pt", W), saved("vec_layer_2_c.pt", V)
    message = run("directions import . --depth 4 -o set", status=2)
    assert "for 3 models: a-7b, b_1.5, c; " in message
    model.name_or_path = "owner/b_1.5"
    assert torch.equal(open_directions(tmp_path, model)[UNNAMED].vectors, placed({1: W}))


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("import direction.pt --depth 4 --layers 2 -o out", "--format refusal-direction"),
        ("import a=one.pt --depth 4 --name b -o out", "--name is not used"),
        ("import one.pt --depth 4 --revision v2 -o out", "--revision is not used"),
        ("combine {set} d=a+b --name e -o out", "--name is not used"),
        ("show {set} --model other", "--model is not used"),
    ],
)
def test_no_option_is_passed_over_in_silence(saved, run, direction_file, caplog, line, warning):
    saved("direction.pt", V), saved("one.pt", {1: V})
    run(f"directions {line}".format(set=direction_file))
    assert [warning in message for message in caplog.messages] == [True]


def test_each_imported_file_keeps_its_own_operation(saved, run):
    saved("clamp.pt", {"h.1": hook(action="clamp")}), saved("add.pt", {"h.2": hook()})
    run("directions import a=clamp.pt b=add.pt --depth 4 -o set")
    assert [d.resolve().operation for d in DirectionSet.load("set").values()] == ["clamp", "add"]
    assert "steers unlike" in run("directions import clamp.pt add.pt --depth 4 -o set", status=2)


def test_commands_take_a_foreign_file(saved, run, model_folder):
    saved("v.pt", ROWS)
    run("directions import v.pt --format persona-vectors --layers 2 -o set")
    run("directions export set --alpha 30 -o v.gguf")
    shown = json.loads(run("directions show v.gguf --json --model", model_folder))
    assert shown["directions"][0]["blocks"] == "2"
    assert shown["directions"][0]["length"] == pytest.approx(30 * ROWS[3].norm().item())
    tried = json.loads(
        run("try hi --directions v.gguf --max-new-tokens 4 --json --model", model_folder)
    )
    assert tried["base"] != tried["steered"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("import rows.pt -o out", "--format persona-vectors or pt"),
        ("import one.pt -o out", "--model, or import with --depth"),
        ("import one.pt --depth 999999999 -o out", "1 GiB"),
        ("import one.pt --depth 4 --layers 2 -o out", "zero at layers=2"),
        ("import one.pt one.pt --depth 4 -o out", "NAME=FILE"),
        ("import one.pt --depth 4 --format lm-eval -o out", "--format"),
        ("import one.pt --depth 4 -o one.pt", "would be lost"),
        ("import one.pt --format guf -o out", "did you mean 'gguf'"),
        ("import model.gguf --depth 4 -o out", "architecture is 'llama'"),
        ("import one.pt --format refusal-direction -o out", "real numbers"),
        ("export {set} --format refusal-direction -o out.pt", "another --format"),
        ("import . -o out", "folder"),
        ("import {set} -o out", "SkillBench file already"),
        ("export {set} -o out.gguf", "--select a"),
        ("export {set} --operation clamp -o out.gguf", "gguf cannot represent operation=clamp"),
        ("export {set} --operation rotate --format lm-eval -o out.pt", "operation=rotate"),
        ("export {set} --operation ablate --alpha 0.5 --format lm-eval -o o.pt", "at alpha=0.5"),
        ("export {set} -o out.pt", "--format, one of lm-eval"),
        ("export {set} -o out", "--format, one of gguf"),
        ("export {set} -o {set}", "would be lost"),
        ("export {set} --select a --format lm-eval -o out.gguf", "ends in .pt"),
        ("export {set} --select a --layers 0 -o out.gguf", "no block 0"),
        ("export {set} --select a --alpha 0 -o out.gguf", "change alpha"),
        ("export {set} --select a --format caa -o out.pt", "name a folder"),
        ("export {set} --select a --format caa --layers 2 -o vec_layer_1_m.pt", "cannot hold"),
    ],
)
def test_bad_commands_write_nothing(saved, run, direction_file, tmp_path, line, message):
    inputs = {saved("rows.pt", ROWS), saved("one.pt", {1: V}), tmp_path / "model.gguf"}
    save_gguf({"output.weight": ROWS}, tmp_path / "model.gguf", "llama")
    assert message in run(f"directions {line}".format(set=direction_file), status=2)
    assert set(tmp_path.iterdir()) == inputs


def test_the_help_names_every_format(run):
    text = "".join(run("directions import --help").split())
    assert [name for name in FORMATS if name not in text] == []

import re

import pytest
import torch
from peft import LoraConfig, get_peft_model
from tokenizers import normalizers
from transformers import AutoModelForCausalLM, LlamaConfig

from skillbench.models.fingerprint import fingerprint
from skillbench.models.spec import ModelSpec


def swap_blocks(model, _):
    blocks = model.model.layers
    blocks[1], blocks[2] = blocks[2], blocks[1]


EDITS = {
    "one weight": lambda m, t: m.model.embed_tokens.weight.data[7, 2].add_(1e-6),
    "the order of blocks": swap_blocks,
    "the dtype": lambda m, t: m.bfloat16(),
    "a saved buffer": lambda m, t: m.model.norm.register_buffer("shift", torch.tensor(1.0)),
    "rotary frequencies": lambda m, t: m.model.rotary_emb.inv_freq.mul_(2),
    "a field": lambda m, t: setattr(m.config, "rms_norm_eps", 0.1),
    "a nested field": lambda m, t: m.config.rope_parameters.update(rope_theta=5.0),
    "the model's end tokens": lambda m, t: setattr(m.generation_config, "eos_token_id", [0, 9]),
    "the tokenizer's end token": lambda m, t: setattr(t, "eos_token", "<|turn|>"),
    "a new token": lambda m, t: t.add_tokens(["seven"]),
    "a token made special": lambda m, t: t.add_special_tokens({"extra_special_tokens": ["<a>"]}),
    "a normalizer": lambda m, t: setattr(t.backend_tokenizer, "normalizer", normalizers.NFKC()),
    "the template": lambda m, t: setattr(t, "chat_template", "Hi. " + t.chat_template),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_that_can_change_a_response_changes_it(model, make_tokenizer, edit):
    tokenizer = make_tokenizer()
    before = fingerprint(model, tokenizer)
    assert re.fullmatch("2:[0-9a-f]{32}", before)
    EDITS[edit](model, tokenizer)
    assert fingerprint(model, tokenizer) != before


def test_an_upgrade_of_transformers_leaves_it(model, tokenizer, monkeypatch):
    before, as_dict = fingerprint(model, tokenizer), LlamaConfig.to_dict
    upgrade = {"transformers_version": "5.99.0", "a_new_field": "its default"}
    monkeypatch.setattr(LlamaConfig, "to_dict", lambda config: as_dict(config) | upgrade)
    model.model.register_buffer("a_new_mask", torch.ones(3), persistent=False)
    assert fingerprint(model, tokenizer) == before


def test_saving_loading_and_use_leave_it(tiny, make_tokenizer, model_folder):
    model, tokenizer = ModelSpec(model_folder, dtype="float32").load()
    tokenizer.pad_token = tokenizer.eos_token
    model.generate(**tokenizer(["Hi"], padding=True, return_tensors="pt"), max_new_tokens=2)
    assert fingerprint(model, tokenizer) == fingerprint(tiny("qwen3"), make_tokenizer())


def test_a_long_text_that_rescales_positions_leaves_it(tiny, tokenizer):
    model = tiny("llama:dynamic", max_position_embeddings=4)
    before = fingerprint(model, tokenizer)
    model(torch.arange(20)[None])
    assert fingerprint(model, tokenizer) == before


def test_weights_on_disk_are_read(tiny, tokenizer, model_folder, tmp_path):
    places = {"model": "cpu", "lm_head": "disk"}
    model = AutoModelForCausalLM.from_pretrained(
        model_folder, device_map=places, offload_folder=tmp_path
    )
    assert model.lm_head.weight.is_meta
    assert fingerprint(model, tokenizer) == fingerprint(tiny("qwen3"), tokenizer)


def test_an_adapter_that_is_switched_off_changes_it(model, tokenizer):
    adapted = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False))
    with adapted.disable_adapter():
        without = fingerprint(adapted, tokenizer)
    assert fingerprint(adapted, tokenizer) != without


def test_every_architecture_has_one_of_its_own(any_model, tiny, tokenizer):
    assert fingerprint(any_model, tokenizer) != fingerprint(tiny(seed=1), tokenizer)

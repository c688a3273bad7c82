"""Tiny random models, with a byte-level tokenizer and a chat template that can think."""

import json
from uuid import uuid4

import pytest

DEPTH, WIDTH, VOCABULARY = 4, 32, 264

SHAPE = {
    "vocab_size": VOCABULARY,
    "hidden_size": WIDTH,
    "num_hidden_layers": DEPTH,
    "initializer_range": 0.3,  # large enough for the output to depend on the whole prompt
    "bos_token_id": 0,
    "eos_token_id": 0,
    "pad_token_id": None,
}
ATTENTION = {"num_attention_heads": 4, "max_position_embeddings": 8192}
GROUPED = ATTENTION | {"num_key_value_heads": 2, "head_dim": 8, "intermediate_size": 48}
WINDOWED = GROUPED | {
    "sliding_window": 6,
    "layer_types": ["sliding_attention", "full_attention"] * 2,
    "tie_word_embeddings": False,
}
DYNAMIC_ROPE = {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}
CONFIGS = {
    "llama": GROUPED,
    "qwen2": GROUPED,
    "qwen3": GROUPED | {"head_dim": 16},
    "qwen3_moe": GROUPED
    | {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "gemma": GROUPED | {"tie_word_embeddings": False},
    "mistral": GROUPED | {"sliding_window": None},
    "mixtral": GROUPED | {"num_local_experts": 4},
    "phi": GROUPED,
    "phi3": GROUPED,
    "olmo2": GROUPED,
    "granite": GROUPED | {"attention_multiplier": 0.2, "logits_scaling": 2.0},
    "smollm3": GROUPED,
    "gpt2": ATTENTION | {"scale_attn_by_inverse_layer_idx": True},
    "gpt_neox": ATTENTION | {"intermediate_size": 48},
    "mistral:sliding": GROUPED | {"sliding_window": 6},
    "gemma2": WINDOWED | {"attn_logit_softcapping": 2.0, "attn_implementation": "eager"},
    # These take the plain path.
    "llama:dynamic": GROUPED | {"rope_parameters": DYNAMIC_ROPE},
    "opt": ATTENTION | {"ffn_dim": 48, "word_embed_proj_dim": WIDTH, "init_std": 0.3},
    "bloom": {"n_head": 4},
    "mamba": {"state_size": 4},
}
GRANITE_4 = GROUPED | {
    "layer_types": ["attention"] * DEPTH,
    "position_embedding_type": "rope",
    "num_local_experts": 0,
    "shared_intermediate_size": 48,
    "attention_multiplier": 0.2,
    "residual_multiplier": 0.5,
    "mamba_n_heads": 4,
    "mamba_d_state": 4,
    "mamba_chunk_size": 16,
}
LINEAR_ATTENTION = {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
LINEAR_ATTENTION |= {"linear_num_key_heads": 2, "linear_num_value_heads": 2}
VISION = {
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
}
VISION |= {"image_size": 4, "patch_size": 4}
FURTHER_CONFIGS = {  # `tiny` builds these too, but `any_model` leaves them out
    "gemma3_text": WINDOWED,
    "gemma3": {"text_config": SHAPE | WINDOWED, "vision_config": VISION, "mm_tokens_per_image": 1},
    "olmo3": WINDOWED,
    "ministral": WINDOWED,
    "phi3:sliding": GROUPED | {"sliding_window": 6},
    "mixtral:sliding": CONFIGS["mixtral"] | {"sliding_window": 6},
    "qwen2:sliding": WINDOWED | {"use_sliding_window": True},
    "qwen3:sliding": WINDOWED | {"use_sliding_window": True},
    "granitemoehybrid": GRANITE_4,
    "granitemoehybrid:experts": GRANITE_4 | {"num_local_experts": 4, "num_experts_per_tok": 2},
    "granitemoehybrid:mamba": GRANITE_4 | {"layer_types": ["mamba", "attention"] * 2},
    "stablelm": GROUPED,  # named inside as Llama is, but it takes the plain path
    "lfm2": GROUPED | {"layer_types": ["conv", "full_attention"] * 2},
    "qwen3_5_text": GROUPED | LINEAR_ATTENTION,
    "rwkv": {"attention_hidden_size": WIDTH, "intermediate_size": 48, "context_length": 256},
    "recurrent_gemma": GROUPED | {"lru_width": WIDTH, "w_init_variance_scale": 4.0},
}
CHAT_TEMPLATE = (
    "{% for m in messages %}<|turn|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant\n"
    "{% if enable_thinking is defined and not enable_thinking %}<think></think>{% endif %}"
    "{% endif %}"
)


@pytest.fixture(scope="session")
def tiny():
    """Builds a model by its name in `CONFIGS` or `FURTHER_CONFIGS`."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    torch.set_num_threads(1)

    def build(name="llama", seed=0, **changes):
        torch.manual_seed(seed)
        settings = SHAPE | (CONFIGS | FURTHER_CONFIGS)[name] | changes
        config = AutoConfig.for_model(name.split(":")[0], **settings)
        return AutoModelForCausalLM.from_config(config).eval()

    return build


@pytest.fixture(params=CONFIGS)
def any_model(request, tiny):
    return tiny(request.param)


@pytest.fixture
def model(tiny):
    return tiny()


@pytest.fixture(scope="session")
def make_tokenizer():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    def build(**options):
        pieces = ["<|end|>", "<|turn|>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
        core = Tokenizer(models.BPE({piece: i for i, piece in enumerate(pieces)}, []))
        core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        core.decoder = decoders.ByteLevel()
        core.add_special_tokens(pieces[:2])
        core.add_tokens(["<think>", "</think>", "<a>", "<b>", "<c>", "<d>"])
        return PreTrainedTokenizerFast(
            tokenizer_object=core, eos_token="<|end|>", chat_template=CHAT_TEMPLATE, **options
        )

    return build


@pytest.fixture(scope="session")
def tokenizer(make_tokenizer):
    """It has no pad token."""
    return make_tokenizer()


@pytest.fixture(scope="session")
def directions():
    """A random direction for every skill, and for `a`, `b` and `c`."""
    import torch

    from skillbench.interventions.direction_set import DirectionSet, Metadata
    from skillbench.tasks.math import SKILLS

    generator = torch.Generator().manual_seed(1)
    vectors = {name: torch.randn(DEPTH, WIDTH, generator=generator) for name in [*"abc", *SKILLS]}
    return DirectionSet(vectors, Metadata(residual_norms=[10, 20, 30, 40]))


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory, tiny, tokenizer):
    folder = tmp_path_factory.mktemp("tiny-qwen3")
    tiny("qwen3").save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def direction_file(tmp_path_factory, directions):
    path = tmp_path_factory.mktemp("directions") / "random.safetensors"
    directions.save(path)
    return str(path)


@pytest.fixture(scope="session")
def reference():
    """What one-at-a-time `model.generate` under `steer` gives for a request."""
    from contextlib import nullcontext

    import torch

    from skillbench import steer

    def generate(model, request, **options):
        prompt = torch.tensor([request.prompt])
        with steer(model, request.steering) if request.steering else nullcontext():
            output = model.generate(
                input_ids=prompt,
                attention_mask=torch.ones_like(prompt),
                max_new_tokens=request.max_new_tokens,
                do_sample=False,
                **options,
            )
        return tuple(output[0, prompt.shape[1] :].tolist())

    return generate


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's cache, or another test's."""
    monkeypatch.setenv("SKILLBENCH_CACHE", str(tmp_path_factory.getbasetemp() / uuid4().hex))


@pytest.fixture
def transfer_data(tmp_path, monkeypatch):
    """Small stand-ins for GSM8K and MATH-500, laid out as `SKILLBENCH_DATA` expects."""
    gsm8k = [
        {"question": f"What is {n} thousand?", "answer": f"It is <<{n}*1000>>so.\n#### {n},000"}
        for n in range(1, 9)
    ]
    math500 = [{"problem": f"Halve {n}.", "solution": "", "answer": f"{n}/2"} for n in (1, 3, 5)]
    files = {"gsm8k/train": gsm8k[:5], "gsm8k/test": gsm8k[5:], "math500/test": math500}
    for name, rows in files.items():
        (path := tmp_path / f"data/{name}.jsonl").parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    monkeypatch.setenv("SKILLBENCH_DATA", str(tmp_path / "data"))
    return tmp_path / "data"

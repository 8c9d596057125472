"""Writes a Q8_0 GGUF from the safetensors that SmolLM2's and Granite's makers publish."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray
from safetensors import deserialize

STORED = gguf.GGMLQuantizationType.BF16
QUANTISED = gguf.GGMLQuantizationType.Q8_0
GRANITE_TEMPLATE = "chat_template.jinja"

Weights = NDArray[np.float32]


def source_files(family: str) -> tuple[str, ...]:
    template = GRANITE_TEMPLATE if family == "granite" else "tokenizer_config.json"
    return "config.json", template, "tokenizer.json", "model.safetensors"


def write_gguf(family: str, source: Path, target: Path) -> None:
    config, template, tokenizer, tensors = ((source / name).read_bytes() for name in source_files(family))
    settings, granite = json.loads(config), family == "granite"
    writer = gguf.GGUFWriter(target, "granite" if granite else "llama")
    writer.add_name("Granite 4.0" if granite else "SmolLM2 Instruct")
    _add_architecture(writer, settings)
    if granite:  # without Mamba layers or experts, it differs from Llama by four scale factors
        writer.add_attention_scale(settings["attention_multiplier"])
        writer.add_embedding_scale(settings["embedding_multiplier"])
        writer.add_residual_scale(settings["residual_multiplier"])
        writer.add_logit_scale(settings["logits_scaling"])
    _add_tokenizer(writer, settings, json.loads(tokenizer), "dbrx" if granite else "smollm")
    writer.add_chat_template(template.decode() if granite else json.loads(template)["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, settings["num_hidden_layers"])
    for name, weights in _in_llama_layout(tensors, settings):
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        assert gguf_name is not None, name
        if weights.ndim == 1:
            writer.add_tensor(gguf_name, weights)
        else:
            writer.add_tensor(gguf_name, gguf.quantize(weights, QUANTISED), raw_dtype=QUANTISED)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _in_llama_layout(tensors: bytes, config: dict[str, Any]) -> Iterator[tuple[str, Weights]]:
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, stored in sorted(deserialize(tensors)):  # type: ignore[no-untyped-call]
        data = np.frombuffer(stored["data"], np.uint8).reshape(*stored["shape"][:-1], -1)
        weights = gguf.dequantize(data, STORED)
        if count := heads.get(name.split(".")[-2]):
            yield name, _interleave_rotary_pairs(weights, count)
        elif "shared_mlp.input_linear" in name:  # Granite keeps two matrices as one
            for part, half in zip(("gate", "up"), np.split(weights, 2), strict=True):
                yield name.replace("shared_mlp.input_linear", f"mlp.{part}_proj"), half
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any], splitter: str
) -> None:
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list(tokens)
    kinds = [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    writer.add_token_types(kinds)
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _interleave_rotary_pairs(weights: Weights, heads: int) -> Weights:
    """Reorder each head's rows: transformers rotates its two halves, and llama.cpp its neighbours."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)

"""SmolLM2 as a GGUF file, which llama.cpp and Ollama both load.

The weights come from their makers on Hugging Face and are converted once, with no need of torch.
"""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from huggingface_hub import snapshot_download

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graphmem-llm"

_EIGHT_BITS = gguf.GGMLQuantizationType.Q8_0


def small_model(size: str) -> Path:
    """The file of the model of this size, such as "135M" or "1.7B"."""
    target = CACHE / f"SmolLM2-{size}-Instruct.gguf"
    if not target.exists():
        wanted = ["config.json", "tokenizer*.json", "model.safetensors"]
        source = Path(snapshot_download(f"HuggingFaceTB/{target.stem}", allow_patterns=wanted))
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            _convert(source, Path(scratch, target.name))
            Path(scratch, target.name).replace(target)  # so that half a file is never trusted
    return target


def _convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_tokenizer(writer, source)
    _add_weights(writer, source, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    types = [gguf.TokenType.NORMAL] * len(ids)
    for token in tokenizer["added_tokens"]:
        types[token["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types(types)
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)


def _add_weights(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in SafetensorsLocal(source / "model.safetensors").tensors.items():
        stored_as = gguf.GGMLQuantizationType[tensor.dtype]
        weights = gguf.dequantize(np.asarray(tensor.mmap_bytes()), stored_as).reshape(tensor.shape)
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Rotary encoding pairs a head's two halves on Hugging Face, and adjacent rows in GGUF.
            halves = weights.reshape(-1, 2, head_size // 2, config["hidden_size"])
            weights = halves.transpose(0, 2, 1, 3).reshape(tensor.shape)
        kind = _EIGHT_BITS if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        renamed = f"{names[name.removesuffix('.weight')]}.weight"
        writer.add_tensor(renamed, gguf.quantize(weights, kind), raw_dtype=kind)

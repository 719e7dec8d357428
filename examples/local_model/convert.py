"""Convert a SmolLM checkpoint from safetensors to quantised GGUF, without torch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (importing it teaches numpy the checkpoint's bfloat16)
import numpy as np
from gguf import GGMLQuantizationType as Storage
from numpy.typing import NDArray
from safetensors import safe_open

from .progress import Bar


def convert(
    checkpoint: Path,
    target: Path,
    bar: Bar,
    *,
    architecture: str,
    pre_tokenizer: str,
    quantisation: str,
) -> None:
    config = json.loads((checkpoint / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, architecture)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    _add_sizes(writer, config)
    _add_tokenizer(writer, checkpoint, pre_tokenizer)
    _add_tensors(writer, checkpoint, config, Storage[quantisation], bar)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_sizes(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path, pre_tokenizer: str) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_bytes())
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_add_bos_token(False)
    writer.add_token_list(tokens)
    kinds = dict.fromkeys(added, gguf.TokenType.USER_DEFINED)
    kinds |= dict.fromkeys(special, gguf.TokenType.CONTROL)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    gguf.SpecialVocab(checkpoint, load_merges=True).add_to_gguf(writer)


def _tensors(checkpoint: Path, bar: Bar) -> Iterator[tuple[str, NDArray[np.float32]]]:
    files = sorted(checkpoint.glob("model*.safetensors"))
    total_bytes = sum(file.stat().st_size for file in files)
    read_bytes = 0
    for file in files:
        with safe_open(file, framework="numpy") as tensors:
            for name in sorted(tensors.keys()):
                tensor = tensors.get_tensor(name)
                yield name, tensor.astype(np.float32)
                read_bytes += tensor.nbytes
                bar.show(read_bytes, total_bytes)


def _add_tensors(
    writer: gguf.GGUFWriter,
    checkpoint: Path,
    config: dict[str, Any],
    for_matrices: Storage,
    bar: Bar,
) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, stored in _tensors(checkpoint, bar):
        gguf_name = names.get_name(name, try_suffixes=[".weight"])
        if gguf_name is None:
            raise ValueError(f"tensor {name} has no place in a llama model")

        values = stored
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            values = _pair_rotary_rows(stored, head_size)

        storage = for_matrices
        if values.ndim == 1:
            storage = Storage.F32
        elif name.endswith("embed_tokens.weight"):  # It also picks each token, so it keeps 8 bits.
            storage = Storage.Q8_0
        writer.add_tensor(gguf_name, gguf.quantize(values, storage), raw_dtype=storage)


def _pair_rotary_rows(matrix: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """The checkpoint rotates a head's row i with row i + half; llama.cpp rotates neighbours."""
    halves = np.arange(len(matrix)).reshape(-1, 2, head_size // 2)
    return matrix[halves.transpose(0, 2, 1).ravel()]

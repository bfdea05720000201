# mypy: ignore-errors
"""Download Granite 4.0 350M, and write the two files that are named. It runs in an environment of its own."""

import ast
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

REPOSITORY = "ibm-granite/granite-4.0-350m"
FILES = ["config.json", "model.safetensors", "tokenizer*.json", "chat_template.jinja"]
Q8 = gguf.GGMLQuantizationType.Q8_0


def describe(out: gguf.GGUFWriter, config: dict) -> None:
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    for add, key in (
        (out.add_block_count, "num_hidden_layers"),
        (out.add_context_length, "max_position_embeddings"),
        (out.add_embedding_length, "hidden_size"),
        (out.add_feed_forward_length, "shared_intermediate_size"),
        (out.add_head_count, "num_attention_heads"),
        (out.add_head_count_kv, "num_key_value_heads"),
        (out.add_rope_freq_base, "rope_theta"),
        (out.add_layer_norm_rms_eps, "rms_norm_eps"),
        (out.add_vocab_size, "vocab_size"),
        (out.add_attention_scale, "attention_multiplier"),
        (out.add_embedding_scale, "embedding_multiplier"),
        (out.add_residual_scale, "residual_multiplier"),
        (out.add_logit_scale, "logits_scaling"),
    ):
        add(config[key])


def add_tokenizer(out: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    numbers = tokenizer["model"]["vocab"]
    kinds = [gguf.TokenType.NORMAL] * len(numbers)
    for token in tokenizer["added_tokens"]:
        kinds[token["id"]] = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("dbrx")
    out.add_token_list(sorted(numbers, key=numbers.get))
    out.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)
    out.add_add_bos_token(False)


def stored_weights(file: Path) -> Iterator[tuple[str, np.ndarray]]:
    """A safetensors file is the length of its index, the index, and the data. Here that is the upper half of floats."""
    raw = np.memmap(file, np.uint8, "r")
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    index = json.loads(raw[8:start].tobytes())
    index.pop("__metadata__", None)
    for name, entry in index.items():
        first, end = entry["data_offsets"]
        halves = np.asarray(raw[start + first : start + end]).view(np.uint16)
        yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def llama_weights(file: Path, config: dict) -> Iterator[tuple[str, np.ndarray]]:
    """Llama's layout keeps two matrices apart that Granite joins, and interleaves the halves of each head."""
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights in stored_weights(file):
        part = name.split(".")[-2]
        if part in heads:
            yield name, weights.reshape(heads[part], 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        elif part == "input_linear":
            gate, up = np.split(weights, 2)
            yield name.replace("shared_mlp.input_linear", "mlp.gate_proj"), gate
            yield name.replace("shared_mlp.input_linear", "mlp.up_proj"), up
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def tool_wording(folder: Path) -> list[str]:
    """What the chat template says before the tools and after them. So small a model follows no other words."""
    template = (folder / "chat_template.jinja").read_text()
    return [*map(ast.literal_eval, re.findall(r"set tools_system_message_\w+fix = ('.*')", template))]


def main(target: str, wording: str) -> None:
    folder = Path(snapshot_download(REPOSITORY, allow_patterns=FILES))
    config = json.loads((folder / "config.json").read_bytes())
    Path(wording).write_text(json.dumps(tool_wording(folder)))
    out = gguf.GGUFWriter(target, "granite", use_temp_file=True)
    describe(out, config)
    add_tokenizer(out, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in llama_weights(folder / "model.safetensors", config):
        name = names.get_name(name, try_suffixes=(".weight",))
        if weights.ndim == 1:
            out.add_tensor(name, weights)
        else:
            out.add_tensor(name, gguf.quants.quantize(weights, Q8), raw_dtype=Q8)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Downloads a SmolLM2 model and writes it as 8-bit GGUF: convert.py REPO FILE.

llama.cpp's own converter is not in its package, and would need PyTorch.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

repo, target = sys.argv[1:]


def download(name):
    return Path(hf_hub_download(repo, name)).read_bytes()


config = json.loads(download("config.json"))
heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
layers = config["num_hidden_layers"]

out = gguf.GGUFWriter(target, "llama")
out.add_name(repo)
out.add_block_count(layers)
out.add_context_length(config["max_position_embeddings"])
out.add_embedding_length(config["hidden_size"])
out.add_feed_forward_length(config["intermediate_size"])
out.add_head_count(heads)
out.add_head_count_kv(kv_heads)
out.add_rope_freq_base(config["rope_theta"])
out.add_layer_norm_rms_eps(config["rms_norm_eps"])

tokenizer = json.loads(download("tokenizer.json"))
vocabulary = tokenizer["model"]["vocab"]
special = {token["content"] for token in tokenizer["added_tokens"]}
tokens = sorted(vocabulary, key=vocabulary.get)
out.add_tokenizer_model("gpt2")
out.add_tokenizer_pre("smollm")
out.add_token_list(tokens)
out.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
out.add_token_merges(tokenizer["model"]["merges"])
out.add_bos_token_id(config["bos_token_id"])
out.add_eos_token_id(config["eos_token_id"])
out.add_add_bos_token(False)


def pair_rotary_rows(weights, count):
    """Transformers keeps the two halves of each head apart; llama.cpp interleaves them."""
    return weights.reshape(count, 2, -1, weights.shape[1]).transpose(0, 2, 1, 3).reshape(weights.shape)


names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
for name, tensor in safetensors.deserialize(download("model.safetensors")):
    assert tensor["dtype"] == "BF16", "expected bfloat16, the top half of a float32"
    weights = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32).reshape(tensor["shape"])
    if "q_proj" in name or "k_proj" in name:
        weights = pair_rotary_rows(weights, heads if "q_proj" in name else kv_heads)
    kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
    out.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)

out.write_header_to_file()
out.write_kv_data_to_file()
out.write_tensors_to_file()
out.close()

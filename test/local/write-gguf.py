"""Writes a model for llama.cpp and Ollama, with the tokenizer in SOURCE, a Hugging Face folder of the SmolLM2 family.

write-gguf.py SOURCE OUT          converts SOURCE's weights to 8 bits
write-gguf.py SOURCE OUT PIECES   makes a tiny model that answers every prompt with PIECES, a JSON list of texts.
                                  A last piece of null repeats the one before it without end.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

source, out = Path(sys.argv[1]), sys.argv[2]
pieces = json.loads(sys.argv[3]) if len(sys.argv) > 3 else None
tokenizer = json.loads((source / "tokenizer.json").read_text())
vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
types = [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
END = vocabulary["<|im_end|>"]
writer = gguf.GGUFWriter(out, "llama")


def describe(layers, width, heads, kv_heads, inner, window, rope_base=10000.0):
    writer.add_block_count(layers)
    writer.add_embedding_length(width)
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_feed_forward_length(inner)
    writer.add_context_length(window)
    writer.add_rope_freq_base(rope_base)
    writer.add_layer_norm_rms_eps(1e-5)


def add_real_weights():
    config = json.loads((source / "config.json").read_text())
    layers, heads, kv_heads = (config[f"num_{key}"] for key in ("hidden_layers", "attention_heads", "key_value_heads"))
    describe(layers, config["hidden_size"], heads, kv_heads, config["intermediate_size"],
             config["max_position_embeddings"], config["rope_theta"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    # NumPy has no bfloat16, which is the upper half of a float32.
    data = np.memmap(source / "model.safetensors", np.uint8, "r")
    start = 8 + int(data[:8].view(np.uint64)[0])
    header = json.loads(data[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        begin, end = (start + offset for offset in entry["data_offsets"])
        tensor = (data[begin:end].view(np.uint16).astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
        # llama.cpp rotates neighbouring pairs of a head's values, where Hugging Face rotates its two halves.
        if count := {"q_proj": heads, "k_proj": kv_heads}.get(name.split(".")[-2]):
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(tensor, kind), raw_dtype=kind)


def add_scripted_weights(width=32):
    """The one layer does nothing, so each token alone selects the next. Any ordinary token selects the first piece."""
    describe(layers=1, width=width, heads=1, kv_heads=1, inner=width, window=32768)
    texts = [piece for piece in pieces if piece is not None]
    first = len(tokens)
    tokens.extend(texts)
    types.extend([gguf.TokenType.USER_DEFINED] * len(texts))
    embedding = np.zeros((len(tokens), width), np.float32)
    output = np.zeros_like(embedding)
    embedding[:first, 0] = 1
    for index in range(len(texts)):
        output[first + index, index] = 100
        embedding[first + index, index + 1] = 1
    output[len(tokens) - 1 if pieces[-1] is None else END, len(texts)] = 100
    writer.add_tensor("token_embd.weight", embedding.astype(np.float16))
    writer.add_tensor("output.weight", output.astype(np.float16))
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(width, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((width, width), np.float32))


if pieces:
    add_scripted_weights()
else:
    add_real_weights()
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types(types)
writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]])
writer.add_eos_token_id(END)
writer.add_add_bos_token(False)
writer.add_chat_template(Path(__file__).with_name("chat-template.jinja").read_text())
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()

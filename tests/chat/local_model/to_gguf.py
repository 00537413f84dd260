"""SmolLM2 (Llama layout, bf16 safetensors) -> Q8_0 GGUF, using only numpy and gguf.
usage: to_gguf.py MODEL_DIR OUT.gguf"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

src, out = Path(sys.argv[1]), sys.argv[2]
cfg, tok = (json.loads((src / name).read_text(encoding="utf-8")) for name in ("config.json", "tokenizer.json"))
heads, kv = cfg["num_attention_heads"], cfg["num_key_value_heads"]
w = gguf.GGUFWriter(out, "llama")
w.add_name(src.name)
w.add_block_count(cfg["num_hidden_layers"])
w.add_context_length(cfg["max_position_embeddings"])
w.add_embedding_length(cfg["hidden_size"])
w.add_feed_forward_length(cfg["intermediate_size"])
w.add_head_count(heads)
w.add_head_count_kv(kv)
w.add_rope_freq_base(cfg["rope_theta"])
w.add_rope_dimension_count(cfg["hidden_size"] // heads)
w.add_layer_norm_rms_eps(cfg["rms_norm_eps"])
w.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)

vocab = tok["model"]["vocab"]
special = {t["id"] for t in tok["added_tokens"] if t["special"]}
w.add_tokenizer_model("gpt2")
w.add_tokenizer_pre("smollm")
w.add_token_list(sorted(vocab, key=vocab.get))
w.add_token_types([gguf.TokenType.CONTROL if i in special else gguf.TokenType.NORMAL for i in range(len(vocab))])
gguf.SpecialVocab(src, load_merges=True).add_to_gguf(w)  # merges, bos/eos, chat template
w.add_add_bos_token(False)

raw = np.memmap(src / "model.safetensors", dtype=np.uint8, mode="r")
size = int.from_bytes(raw[:8].tobytes(), "little")
index = json.loads(raw[8 : 8 + size].tobytes())
index.pop("__metadata__", None)
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, cfg["num_hidden_layers"])
for name, meta in index.items():
    assert meta["dtype"] == "BF16"
    a, b = (8 + size + o for o in meta["data_offsets"])
    t = (np.asarray(raw[a:b]).view("<u2").astype("<u4") << 16).view("<f4").reshape(meta["shape"])
    if name.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp interleaves the rotary halves
        n = heads if "q_proj" in name else kv
        t = t.reshape(n, 2, -1, t.shape[1]).swapaxes(1, 2).reshape(t.shape)
    name = names.get_name(name, try_suffixes=(".weight",))
    if t.ndim == 2:
        q = gguf.GGMLQuantizationType.Q8_0
        w.add_tensor(name, gguf.quants.quantize(t, q), raw_dtype=q)
    else:
        w.add_tensor(name, t)
w.write_header_to_file()
w.write_kv_data_to_file()
w.write_tensors_to_file()
w.close()

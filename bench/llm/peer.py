"""The peers of the language model: transformers, and our kernels driven from Python.

It writes a model with random weights and transformers' logits into a folder. Then it answers
each line "PEER BATCH TOKENS" with the seconds that decoding took and the tokens that came.
"""

import json
import sys
import time

import numpy
import torch
import transformers
import tvm_ffi

PAGE_SIZE, PARTITION_SIZE = 16, 128
folder, device, *libraries = sys.argv[1:]
dtype = torch.bfloat16 if device == "cuda" else torch.float32
torch.set_grad_enabled(False)
torch.manual_seed(0)

# The architecture of SmolLM2-135M.
config = transformers.LlamaConfig(
    hidden_size=576, intermediate_size=1536, num_hidden_layers=30, num_attention_heads=9,
    num_key_value_heads=3, vocab_size=49152, rms_norm_eps=1e-5, rope_theta=100000,
    tie_word_embeddings=True, bos_token_id=None, eos_token_id=None,
)
model = transformers.LlamaForCausalLM(config).to(device).eval()
model.save_pretrained(folder)
prompt = torch.randint(config.vocab_size, (1, 150), device=device)
numpy.save(f"{folder}/prompt.npy", prompt[0].int().cpu().numpy())
numpy.save(f"{folder}/logits.npy", model(prompt).logits[0].cpu().numpy())
model = model.to(dtype)

norm_library, _, llm = map(tvm_ffi.load_module, libraries)
rmsnorm, decode = norm_library.rmsnorm_into, tvm_ffi.get_global_func("attention.decode")
embed, linear, rotate, swiglu, argmax = llm.embed, llm.linear, llm.rotate_and_cache, llm.swiglu, llm.argmax


def stack(*parts):
    return torch.cat([part.weight for part in parts]).detach()


embedding, norm = stack(model.model.embed_tokens), stack(model.model.norm)
weights = [
    (
        stack(layer.input_layernorm),
        stack(layer.self_attn.q_proj, layer.self_attn.k_proj, layer.self_attn.v_proj),
        stack(layer.self_attn.o_proj),
        stack(layer.post_attention_layernorm),
        stack(layer.mlp.gate_proj, layer.mlp.up_proj),
        stack(layer.mlp.down_proj),
    )
    for layer in model.model.layers
]


def upload(tensor, values):
    tensor.copy_(torch.tensor(values, dtype=torch.int32).view_as(tensor), non_blocking=True)


def with_our_kernels(rows, count):
    """The calls of cuda-samples/llm/decoder.ts, on torch tensors."""

    def empty(*shape, kind=dtype):
        return torch.empty(shape, dtype=kind, device=device)

    heads, kv_heads, size = config.num_attention_heads, config.num_key_value_heads, config.head_dim
    epsilon, theta, width, mlp = config.rms_norm_eps, 100000.0, config.hidden_size, config.intermediate_size
    pages = -(-(count + 1) // PAGE_SIZE)
    layers = [(*layer, *empty(2, rows * pages, kv_heads, PAGE_SIZE, size)) for layer in weights]
    tokens, lengths, chosen = (empty(rows, kind=torch.int32) for _ in range(3))
    table = empty(rows, pages, kind=torch.int32)
    longest = torch.tensor([pages * PAGE_SIZE], dtype=torch.int32)
    hidden, normed, logits = empty(rows, width), empty(rows, width), empty(rows, config.vocab_size)
    qkv, query, output = empty(rows, (heads + 2 * kv_heads) * size), *empty(2, rows, heads, size)
    attended, gate_up, activated = output.view(rows, -1), empty(rows, 2 * mlp), empty(rows, mlp)
    partials = (rows, heads, -(-pages * PAGE_SIZE // PARTITION_SIZE))
    maxima, sums = empty(2, *partials, kind=torch.float32)
    outputs = empty(*partials, size, kind=torch.float32)

    steps = [list(range(rows))]
    for position in range(count):
        upload(tokens, steps[-1])
        upload(lengths, [position + 1] * rows)
        upload(table, list(range(rows * pages)))
        embed(embedding, tokens, hidden)
        for attention_norm, to_qkv, attention_out, mlp_norm, to_gate_up, down, keys, values in layers:
            rmsnorm(hidden, attention_norm, normed, epsilon)
            linear(normed, to_qkv, qkv, False)
            rotate(qkv, lengths, table, theta, query, keys, values)
            decode(query, keys, values, table, lengths, longest, PARTITION_SIZE, maxima, sums, outputs, output)
            linear(attended, attention_out, hidden, True)
            rmsnorm(hidden, mlp_norm, normed, epsilon)
            linear(normed, to_gate_up, gate_up, False)
            swiglu(gate_up, activated)
            linear(activated, down, hidden, True)
        rmsnorm(hidden, norm, normed, epsilon)
        linear(normed, embedding, logits, False)
        argmax(logits, chosen)
        steps.append(chosen.tolist())
    return sum(steps[1:], [])


def with_transformers(rows, count):
    prompts = torch.arange(rows, device=device)[:, None]
    answers = model.generate(prompts, attention_mask=torch.ones_like(prompts), do_sample=False, max_new_tokens=count)
    return answers[:, 1:].T.flatten().tolist()


print(f"torch {torch.__version__}, transformers {transformers.__version__}", flush=True)
for line in sys.stdin:
    peer, rows, count = line.split()
    started = time.perf_counter()
    produced = {"python": with_our_kernels, "transformers": with_transformers}[peer](int(rows), int(count))
    print(json.dumps({"seconds": time.perf_counter() - started, "tokens": produced}), flush=True)

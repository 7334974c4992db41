"""Times the official binding on torch tensors: a statement a line in, its seconds a line out."""

import sys
import timeit
import types

import torch
import tvm_ffi

UNROLL = 10
SAMPLE_SECONDS = 0.04

tvm_ffi.load_module(sys.argv[1])
names = ["launch", "tensors", "nested", "last_stream"]
bench = types.SimpleNamespace(**{name: tvm_ffi.get_global_func(f"bench.{name}") for name in names})
scope = {"torch": torch, "values": [bench, *(torch.zeros(32, device="cuda") for _ in range(3))]}

stream = torch.cuda.Stream()
with torch.cuda.stream(stream):
    print(f"torch {torch.__version__}", flush=True)
    for statement in sys.stdin:
        timer = timeit.Timer(statement * UNROLL, "bench, a, b, c = values", globals=scope)
        loops = 1 + int(SAMPLE_SECONDS / (timer.timeit(100) / 100))
        seconds = timer.timeit(loops) / (loops * UNROLL)
        stream.synchronize()
        assert bench.last_stream() == stream.cuda_stream
        print(seconds, flush=True)

"""Exports a CuTe DSL kernel whose tensors all sit in nested tuples. It needs no GPU."""

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_fake_compact_tensor, make_fake_stream


@cute.kernel
def kernel(a: cute.Tensor, b: cute.Tensor, out: cute.Tensor, scale: cutlass.Float32):
    i = cute.arch.block_idx()[0] * 128 + cute.arch.thread_idx()[0]
    if i < cute.size(out):
        out[i] = (a[i] + b[i] * scale).to(out.element_type)


@cute.jit
def launch(tensors, scale: cutlass.Float32, stream):
    (a, b), out = tensors
    blocks = (cute.size(out) + 127) // 128
    kernel(a, b, out, scale).launch(grid=(blocks, 1, 1), block=(128, 1, 1), stream=stream)


# Two exports of one function, so that both signatures have the same name.
for name, dtype in [("scaled_add", cutlass.Float32), ("scaled_add_half", cutlass.Float16)]:
    n = cute.sym_int()
    a, b, out = (make_fake_compact_tensor(dtype, (n,)) for _ in range(3))
    stream = make_fake_stream(use_tvm_ffi_env_stream=True)
    compiled = cute.compile(launch, ((a, b), out), cutlass.Float32(1), stream, options="--enable-tvm-ffi")
    compiled.export_to_c(f"{name}.o", function_name=name)

"""Times statements through the official binding. Reads [[statement, count], ...], prints seconds."""

import json
import sys
import timeit
import types

import numpy
import tvm_ffi

UNROLL = 10

tvm_ffi.load_module(sys.argv[1])


@tvm_ffi.register_object("bench.Counter")
class Counter(tvm_ffi.Object):
    def __init__(self, count):
        self.__ffi_init__(count)


def namespace(prefix):
    names = [name for name in tvm_ffi.registry.list_global_func_names() if name.startswith(prefix)]
    return types.SimpleNamespace(**{name[len(prefix) :]: tvm_ffi.get_global_func(name) for name in names})


# The set-up runs inside the timed function, so these are locals, as in the JavaScript loops.
SETUP = """
bench, mixed, yes = namespace("bench."), namespace("mixed."), True
a, b, c = bench.make(), bench.make(), bench.make()
x, y, z = (numpy.zeros(256, "float32") for _ in range(3))
float32 = tvm_ffi.dtype("float32")
counter = Counter(1)
integers = list(range(100))
increment = lambda value: value + 1
"""

scope = {"namespace": namespace, "Counter": Counter, "numpy": numpy, "tvm_ffi": tvm_ffi}
times = []
for statement, count in json.load(sys.stdin):
    timer = timeit.Timer("\n".join([statement] * UNROLL), SETUP, globals=scope)
    timer.timeit(100)
    loops = max(1, count // UNROLL)
    times.append(timer.timeit(loops) / (loops * UNROLL))
json.dump(times, sys.stdout)

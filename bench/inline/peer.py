"""peer.py TEXT...: what ours.mjs does, with the official Python binding."""

import json
import sys
import time

from tvm_ffi.cpp import load_inline

seconds = []
for text in sys.argv[1:]:
    started = time.perf_counter()
    load_inline(name="bench", cpp_sources=text, functions=["step"]).step(1)
    seconds.append(time.perf_counter() - started)
print(json.dumps(seconds), file=sys.stderr)

"""Compiles all-MiniLM-L6-v2 with TVM into the current folder, with its weights and Python's output."""

import hashlib
import urllib.request

import numpy as np
import onnx
import tvm
from safetensors.numpy import save_file
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

URL = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model.onnx"
SHA256 = "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"

with urllib.request.urlopen(URL) as response:
    content = response.read()
if hashlib.sha256(content).hexdigest() != SHA256:
    raise SystemExit(f"{URL} has changed")

ids = np.array([[101, 2023, 2003, 2019, 2742, 6251, 1012, 102]], "int64")
inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
module = from_onnx(onnx.load_from_string(content), keep_params_in_input=True)
module, parameters = relax.frontend.detach_params(module)
names = [each.name for each in module["main"].params][len(inputs) :]
save_file({name: each.numpy() for name, each in zip(names, parameters["main"])}, "minilm.safetensors")
tvm.compile(module, target="llvm").export_library("minilm.so")

vm = relax.VirtualMachine(tvm.runtime.load_module("minilm.so"), tvm.cpu())
output = vm["main"](*map(tvm.runtime.tensor, inputs.values()), *parameters["main"])
np.save("expected.npy", output.numpy())

// Dtypes, devices and tensors in error messages. JavaScript supplies the names: src/core/dlpack.ts.
#pragma once

#include <string>

#include "abi.h"

namespace ffi_gen {

std::string NameOf(DataType dtype);
std::string NameOf(Device device);

// "[2, 3]"
std::string ShapeText(const TensorCell& tensor);

// "Tensor(shape=[2, 3], dtype=float32, device=cpu)"
std::string NameOf(const TensorCell& tensor);

}  // namespace ffi_gen

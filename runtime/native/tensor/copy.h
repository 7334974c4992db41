// Copies between tensors of one shape and dtype, whatever their strides and devices.
#pragma once

#include "copy_plan.h"
#include "tensor.h"

namespace ffi_gen {

CopyPlan PlanCopy(const TensorCell& target, const TensorCell& source);

// Sub-byte elements fill a byte from its low bits, and the rest of the last byte may belong to a
// neighbour. This selects the tensor's own bits there, and is 0 if it ends on a whole byte.
inline uint8_t LastByteMask(const TensorCell& tensor) {
  return (1 << ElementCount(tensor) * ElementBits(tensor.dtype) % 8) - 1;
}

inline void MergeBits(char& target, char source, uint8_t mask) {
  target ^= (target ^ source) & mask;
}

// At once, whatever work is queued.
void CopyOnHost(const TensorCell& target, const TensorCell& source);

// In program order. Without `wait`, a copy that involves a GPU is only queued.
void CopyTensor(const Any& target, const Any& source, bool wait);

// A new contiguous tensor of the same shape and dtype.
inline Value AllocateLike(TensorCell prototype, Device device) {
  prototype.device = device;
  return AllocateTensor(prototype);
}

}  // namespace ffi_gen

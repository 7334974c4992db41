// Tensors over typed arrays, for the length of one blocking call.
//
// Allocating a tensor and taking a share of its buffer cost several times as much as a call. The
// buffer cannot go away unless JavaScript runs, and most callees keep nothing. So these tensors are
// reused, and take their share only when JavaScript is about to run or the callee has kept them.
#pragma once

#include <node_api.h>

#include <vector>

#include "../tvm_ffi.h"

namespace ffi_gen {

class Context;

class ArrayTensors {
 public:
  size_t count() const { return count_; }

  // Valid until `Return`, as `array` must be.
  Object* Borrow(napi_env env, napi_value array, DataType dtype);

  // Gives every borrowed tensor a share of its buffer.
  void HoldBuffers(Context& context) {
    if (count_ != 0) HoldEach(context);
  }

  // Ends the use of those that were borrowed since there were `mark`.
  void Return(Context& context, size_t mark);

 private:
  struct Slot {
    Value tensor;
    // Null once the tensor holds the buffer.
    napi_value array = nullptr;
  };

  void HoldEach(Context& context);
  static void HoldBufferOf(Context& context, Slot& slot);

  // The first `count_` are in use.
  std::vector<Slot> slots_;
  size_t count_ = 0;
};

}  // namespace ffi_gen

// Which objects an asynchronous call needs to itself, and who may touch them meanwhile.
#pragma once

#include <vector>

#include "../abi.h"
#include "scheduler.h"

namespace ffi_gen {

// Adds to a job's resources the modules `owners`, a list of addresses that ends with None, and the
// mutable objects among `values` and inside their containers and reflected fields.
// C++ cannot say which classes are safe to share, so all count as mutable unless marked.
void ClaimObjects(Job& job, const Any* owners, const std::vector<Any>& values);

void MarkThreadSafe(int32_t type_index);

// While it exists, this thread may touch what `job` holds and the arguments that a callback was
// given: the native code that holds them is waiting for that callback.
class CallbackAccess {
 public:
  CallbackAccess(const Job* job, const Any* args, int32_t count);
  CallbackAccess(const CallbackAccess&) = delete;
  ~CallbackAccess();

  // Whether this thread must keep away from the object.
  static bool IsDenied(Object* object);

 private:
  const Job* job_;
  const Any* args_;
  int32_t count_;
  const CallbackAccess* outer_;
};

}  // namespace ffi_gen

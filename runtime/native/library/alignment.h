// Kernels that assume aligned data, as TVM's vectorised ones do. V8 aligns typed arrays to 16
// bytes.
#pragma once

#include "../tvm_ffi.h"

namespace ffi_gen {

// Wraps a function so that it gets aligned copies of misaligned CPU tensors, also inside arrays.
// What it writes is copied back. A misaligned tensor on any other device is an error, which starts
// with that argument's entry in `subjects`.
Value AlignArguments(Value function, size_t alignment, std::vector<std::string> subjects);

// Remembers the module of a library that TVM compiled.
void NoteCompilerOf(void* library, const Any& module);

// A function of such a module gets aligned arguments, also where no SDK asks for that.
Value AlignIfFromTvm(const Any& module, Value function);

}  // namespace ffi_gen

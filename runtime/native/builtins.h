// The addon's services, as TVM-FFI functions. JavaScript calls them like any kernel, so argument
// checks, stream selection, errors and .async() are shared with kernels. src/builtins.ts has
// their signatures, which is why they trust their arguments.
#pragma once

#include <string_view>
#include <unordered_map>

#include "tvm_ffi.h"

namespace ffi_gen {

using Builtin = Value (*)(const Any* args);
using Builtins = std::unordered_map<std::string_view, Builtin>;

void AddTensorBuiltins(Builtins& builtins);
void AddCopyBuiltins(Builtins& builtins);
void AddRegistryBuiltins(Builtins& builtins);
void AddLibraryBuiltins(Builtins& builtins);

namespace cuda {
void AddDeviceBuiltins(Builtins& builtins);
void AddStreamBuiltins(Builtins& builtins);
void AddGraphBuiltins(Builtins& builtins);
}  // namespace cuda

}  // namespace ffi_gen

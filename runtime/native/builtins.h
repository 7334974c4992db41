// The addon's services, as TVM-FFI functions. JavaScript calls them like any kernel, so argument
// checks, stream selection, errors and .async() are shared with kernels.
#pragma once

#include <string_view>
#include <unordered_map>

#include "tvm_ffi.h"

namespace ffi_gen {

using BuiltinBody = Value (*)(const Any* args);

struct Builtin {
  BuiltinBody body;
  // "label(name: type, type): type". JavaScript checks the arguments against it, so the body can
  // trust them. The label is what the user called, and the types are those of src/call/builtins.ts.
  const char* signature;
};

using Builtins = std::unordered_map<std::string_view, Builtin>;

void AddTensorBuiltins(Builtins& builtins);
void AddViewBuiltins(Builtins& builtins);
void AddConversionBuiltins(Builtins& builtins);
void AddCopyBuiltins(Builtins& builtins);
void AddRegistryBuiltins(Builtins& builtins);
void AddReleaseBuiltins(Builtins& builtins);
void AddObjectBuiltins(Builtins& builtins);
void AddLibraryBuiltins(Builtins& builtins);

namespace cuda {
void AddDeviceBuiltins(Builtins& builtins);
void AddStreamBuiltins(Builtins& builtins);
void AddGraphBuiltins(Builtins& builtins);
}  // namespace cuda

}  // namespace ffi_gen

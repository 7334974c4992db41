// Opening kernel libraries.
#include <map>

#include "../builtins.h"
#include "../cuda/memory.h"
#include "../os/loader.h"
#include "../os/symbols.h"
#include "alignment.h"
#include "registrations.h"
#include "tvm_runtime.h"

namespace ffi_gen {
namespace {

// By library. They stay for ever: results and registrations outlive them.
std::map<void*, Value>& Modules() {
  static auto* modules = new std::map<void*, Value>;
  return *modules;
}

void RejectSecondRuntime(void* library) {
  void* theirs = os::FindSymbol(library, "TVMFFIFunctionGetGlobal");
  if (!theirs || theirs == reinterpret_cast<void*>(tvm.FunctionGetGlobal)) return;
  throw os::LoadError(
      "it brings a second copy of libtvm_ffi, with its own registry and streams. Link it against "
      "the shared libtvm_ffi.so.");
}

void* LoadKernelLibrary(const std::string& path, bool global, const std::vector<void*>& earlier) {
  auto initialise = [](void* library, bool is_rebuilt, const std::function<void()>& run) {
    RejectSecondRuntime(library);
    RunInitialisers(run, is_rebuilt);
  };
  return os::LoadLibrary({path, global, earlier, tvm.library, QuietRegistrars(), initialise});
}

void LoadRuntimePart(const std::string& path) {
  try {
    LoadKernelLibrary(path, /*global=*/true, {});
  } catch (const os::LoadError& error) {
    throw os::LoadError("it needs " + path + ": " + error.what());
  }
}

// Gives the library, whose module is then in Modules().
void* OpenModule(const std::string& path, bool global, const std::vector<void*>& earlier) {
  void* library;
  try {
    library = LoadKernelLibrary(path, global, earlier);
  } catch (const os::LoadError& error) {
    if (!LoadTvmRuntimeAfterError(path, error.what(), LoadRuntimePart)) throw;
    library = LoadKernelLibrary(path, global, earlier);
  }
  // Loading twice would overwrite the library's context pointer.
  if (Modules().count(library) > 0) return library;
  LoadTvmRuntimeFor(library, path, LoadRuntimePart);
  try {
    Modules()[library] =
        Invoke(tvm.load_library, {*MakeString(os::LoadedName(library)), *MakeString("so")});
  } catch (const AlreadyRaised&) {
    std::string reason(TextOf(CellOf<ErrorCell>(TakeRaised()->object).message));
    if (reason.find("requires tvm_callback_") != std::string::npos) {
      reason =
          "it holds its GPU code as source, which TVM needs Python to compile. Export it "
          "again where TVM can load the GPU's driver.\n" +
          reason;
    }
    throw os::LoadError(reason);
  }
  NoteCompilerOf(library, *Modules()[library]);
  return library;
}

// In order. The symbols of all but the last are offered to later ones.
Value OpenLibraries(const Any* args) {
  std::lock_guard lock(RegistryMutex());
  const SequenceCell& paths = CellOf<SequenceCell>(args[0].object);
  std::vector<void*> libraries;
  std::vector<Value> modules;
  for (int64_t i = 0; i < paths.size; ++i) {
    const std::string path(TextOf(paths.data[i]));
    try {
      libraries.push_back(OpenModule(path, /*global=*/i + 1 < paths.size, libraries));
    } catch (const os::LoadError& error) {
      throw Failure{"LibraryError", "Cannot open " + path + ": " + error.what()};
    }
    modules.push_back(Modules()[libraries.back()]);
  }
  return MakeArray(modules);
}

// The JSON table that `ffi-gen build` compiled into a module's library, or None.
Value InterfaceChecksums(const Any* args) {
  std::lock_guard lock(RegistryMutex());
  for (const auto& [library, module] : Modules()) {
    if (module->object != args[0].object) continue;
    void* table = os::FindOwnSymbol(library, "ffi_gen_checksums_v1");
    if (table) return MakeString(static_cast<const char*>(table));
  }
  return {};
}

Value Aligned(const Any* args) {
  const SequenceCell& names = CellOf<SequenceCell>(args[2].object);
  std::vector<std::string> subjects;
  for (int64_t i = 0; i < names.size; ++i) subjects.emplace_back(TextOf(names.data[i]));
  return AlignArguments(args[0], args[1].integer, std::move(subjects));
}

Value CreateLock(const Any*) { return MakeResource(std::make_shared<std::recursive_mutex>()); }

// The VM's pool hands a dropped result's memory to the next call, whatever other streams still
// read.
Value ProtectResult(Value result) {
  if (result->tag == kArray) {
    const SequenceCell& array = CellOf<SequenceCell>(result->object);
    std::vector<Value> elements;
    for (int64_t i = 0; i < array.size; ++i) elements.push_back(ProtectResult(array.data[i]));
    return MakeArray(elements);
  }
  if (result->tag != kTensor || TensorObject::Of(*result)) return result;
  const TensorCell& tensor = TensorOf(*result);
  if (tensor.device.type != kCuda) return result;
  return MakeTensor(tensor, cuda::OutlastQueuedWork(std::make_shared<Value>(result), tensor));
}

// A function of a Relax VM, called as a method. Its first argument is an array of a tensor that
// stands for the VM, and then the weights, which the VM takes after the inputs. A VM is not
// thread-safe, and a plain call can come while an asynchronous one runs.
Value ModelMethod(const Any* args) {
  auto& mutex = ResourceOf<std::recursive_mutex>(args[1]);
  return MakeFunction(
      [function = Value(args[0]), owner = Value(args[1]), &mutex](const Any* args, int32_t count) {
        const SequenceCell& self = CellOf<SequenceCell>(args[0].object);
        std::vector<Any> all(args + 1, args + count);
        all.insert(all.end(), self.data + 1, self.data + self.size);
        std::lock_guard lock(mutex);
        return ProtectResult(Invoke(function->object, all.data(), all.size()));
      });
}

}  // namespace

void AddLibraryBuiltins(Builtins& builtins) {
  builtins.insert({
      {"openLibraries", {OpenLibraries, "load(paths): permanentHandles"}},
      {"interfaceChecksums", {InterfaceChecksums, "load(module): any"}},
      {"alignedKernel",
       {Aligned, "load(fn: handle, alignment: int32, subjects: strings): permanentHandle"}},
      {"alignedMethod",
       {Aligned, "createModel(fn: handle, alignment: int32, subjects: strings): handle"}},
      {"createLock", {CreateLock, "createModel(): handle"}},
      {"modelMethod", {ModelMethod, "createModel(fn: handle, lock: handle): handle"}},
  });
}

}  // namespace ffi_gen

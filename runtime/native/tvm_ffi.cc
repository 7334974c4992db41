#include "tvm_ffi.h"

#include <new>

#include "call/function_names.h"
#include "os/crash_report.h"
#include "os/symbols.h"
#include "tensor/tensor.h"

namespace ffi_gen {

TvmFfi tvm;

namespace {

Failure TooOld(const std::string& path, const char* missing) {
  return {"Error", (path.empty() ? "The libtvm_ffi in this process" : path) + " has no " + missing +
                       ": ffi-gen needs TVM-FFI 0.1.9 or newer."};
}

void BindTvmFfi(void* library, const std::string& path) {
  tvm.library = library;
#define FFI_GEN_BIND(name, ...)                                                             \
  tvm.name = reinterpret_cast<decltype(tvm.name)>(os::FindSymbol(library, "TVMFFI" #name)); \
  if (!tvm.name) throw TooOld(path, "TVMFFI" #name);
  FFI_GEN_TVM_FFI_FUNCTIONS(FFI_GEN_BIND)
#undef FFI_GEN_BIND
  tvm.BigIntFromByteArray = reinterpret_cast<decltype(tvm.BigIntFromByteArray)>(
      os::FindSymbol(library, "TVMFFIBigIntFromByteArray"));
  // Version numbers mislead in post-releases, so features decide.
  auto required = [&](const char* name) {
    Value function = FindGlobal(name);
    if (function->tag == kNone) throw TooOld(path, name);
    return function.Release().object;
  };
  tvm.make_array = required("ffi.Array");
  tvm.make_list = required("ffi.List");
  tvm.make_shape = required("ffi.Shape");
  tvm.make_map = required("ffi.Map");
  tvm.make_dict = required("ffi.Dict");
  tvm.map_size = required("ffi.MapSize");
  tvm.map_iterator = required("ffi.MapForwardIterFunctor");
  tvm.dict_size = required("ffi.DictSize");
  tvm.dict_iterator = required("ffi.DictForwardIterFunctor");
  // Not ffi.ModuleLoadFromFile, which would choose by the last extension, and fail on ".so.1".
  tvm.load_library = required("ffi.Module.load_from_file.so");
  tvm.module_function = required("ffi.ModuleGetFunction");
  tvm.global_names = required("ffi.FunctionListGlobalNamesFunctor");
  tvm.remove_global = required("ffi.FunctionRemoveGlobal");
  Check(tvm.EnvSetDLPackManagedTensorAllocator(AllocateForCallee, /*global=*/1, nullptr));
}

}  // namespace

std::recursive_mutex& RegistryMutex() {
  static auto* mutex = new std::recursive_mutex;
  return *mutex;
}

bool OpenTvmFfi(const std::string& path) {
  std::lock_guard lock(RegistryMutex());
  static bool bound = false;
  if (bound) return true;
  // A second copy would have its own registry and streams, so one that is loaded always wins.
  void* library = os::FindLoadedLibrary("libtvm_ffi.so", /*global=*/true);
  if (!library && path.empty()) return false;
  if (!library) library = os::OpenLibrary(path, /*global=*/true);
  if (!library) throw Failure{"Error", "Cannot open TVM-FFI: " + os::LastLoadError()};
  BindTvmFfi(library, path);
  os::InstallCrashReport(RunningFunctionName);
  return bound = true;
}

std::string_view TextOf(const Any& value) {
  switch (value.tag) {
    case kSmallString:
    case kSmallBytes:
      return {value.small, value.small_length};
    case kRawString:
      return static_cast<const char*>(value.pointer);
    case kBytesPointer:
      return TextOf(*static_cast<const ByteArray*>(value.pointer));
    default:
      return TextOf(CellOf<ByteArray>(value.object));
  }
}

Value MakeString(std::string_view text) {
  ByteArray bytes = BytesOf(text);
  Any string{};
  Check(tvm.StringFromByteArray(&bytes, &string));
  return Value::Adopt(string);
}

Value MakeArray(const std::vector<Value>& elements) {
  std::vector<Any> views;
  views.reserve(elements.size());
  for (const Value& element : elements) views.push_back(*element);
  return Invoke(tvm.make_array, views.data(), views.size());
}

Value MakeRecord(std::initializer_list<std::pair<std::string_view, Value>> fields) {
  std::vector<Value> keys;
  std::vector<Any> views;
  for (const auto& [key, value] : fields) {
    views.insert(views.end(), {*keys.emplace_back(MakeString(key)), *value});
  }
  return Invoke(tvm.make_map, views.data(), views.size());
}

Value MakeError(std::string_view kind, std::string_view message, std::string_view backtrace,
                Object* attachment) {
  ByteArray parts[] = {BytesOf(kind), BytesOf(message), BytesOf(backtrace)};
  Object* error;
  if (tvm.ErrorCreateWithCauseAndExtraContext(&parts[0], &parts[1], &parts[2], nullptr, attachment,
                                              &error) != 0) {
    throw std::bad_alloc();
  }
  return Value::Adopt(error);
}

Value Invoke(Object* function, const Any* args, size_t count) {
  Any result{};
  Check(CellOf<FunctionCell>(function).safe_call(function, args, count, &result));
  return Value::Adopt(result);
}

Value FindGlobal(std::string_view name) {
  std::lock_guard lock(RegistryMutex());
  ByteArray bytes = BytesOf(name);
  Object* function = nullptr;
  Check(tvm.FunctionGetGlobal(&bytes, &function));
  return Value::Adopt(function);
}

std::vector<Value> GlobalNamesIn(const Value& snapshot) {
  std::vector<Value> names(Invoke(snapshot->object, {Integer(-1)})->integer);
  for (size_t i = 0; i < names.size(); ++i) names[i] = Invoke(snapshot->object, {Integer(i)});
  return names;
}

std::vector<Value> EntriesOf(const Any& map) {
  enum Command { kKey, kValue, kAdvance };
  bool is_dict = map.tag == kDict;
  int64_t size = Invoke(is_dict ? tvm.dict_size : tvm.map_size, {map})->integer;
  Value iterator = Invoke(is_dict ? tvm.dict_iterator : tvm.map_iterator, {map});
  std::vector<Value> entries;
  entries.reserve(2 * size);
  for (int64_t i = 0; i < size; ++i) {
    entries.push_back(Invoke(iterator->object, {Integer(kKey)}));
    entries.push_back(Invoke(iterator->object, {Integer(kValue)}));
    Invoke(iterator->object, {Integer(kAdvance)});
  }
  return entries;
}

Value TakeRaised() {
  Object* error = nullptr;
  tvm.ErrorMoveFromRaised(&error);
  if (error) return Value::Adopt(error);
  return MakeError("RuntimeError", "The native function failed without raising an error.");
}

Value CurrentError() {
  try {
    throw;
  } catch (const Failure& failure) {
    return MakeError(failure.kind, failure.message);
  } catch (const AlreadyRaised&) {
    return TakeRaised();
  } catch (const std::bad_alloc&) {
    return MakeError("MemoryError", "Out of host memory.");
  } catch (const std::exception& exception) {
    return MakeError("InternalError", exception.what());
  } catch (const char* text) {
    return MakeError("InternalError", text ? text : "");
  } catch (const std::string& text) {
    return MakeError("InternalError", text);
  } catch (...) {
    return MakeError("InternalError", "Native code threw something that is not a std::exception.");
  }
}

}  // namespace ffi_gen

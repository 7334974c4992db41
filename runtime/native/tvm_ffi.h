// libtvm_ffi, opened at run time, and the C++ conveniences around its values.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "abi.h"

namespace ffi_gen {

#define FFI_GEN_TVM_FFI_FUNCTIONS(X)                                              \
  X(ObjectIncRef, int, Object*)                                                   \
  X(ObjectDecRef, int, Object*)                                                   \
  X(AnyViewToOwnedAny, int, const Any*, Any*)                                     \
  X(FunctionCreate, int, void*, SafeCall, void (*)(void*), Object**)              \
  X(FunctionGetGlobal, int, const ByteArray*, Object**)                           \
  X(FunctionSetGlobal, int, const ByteArray*, Object*, int)                       \
  X(FunctionSetGlobalFromMethodInfo, int, const MethodInfo*, int)                 \
  X(TypeRegisterMetadata, int, int32_t, const TypeMetadata*)                      \
  X(ErrorMoveFromRaised, void, Object**)                                          \
  X(ErrorSetRaised, void, Object*)                                                \
  X(ErrorCreateWithCauseAndExtraContext, int, const ByteArray*, const ByteArray*, \
    const ByteArray*, Object*, Object*, Object**)                                 \
  X(StringFromByteArray, int, const ByteArray*, Any*)                             \
  X(BytesFromByteArray, int, const ByteArray*, Any*)                              \
  X(TensorFromDLPackVersioned, int, ManagedTensor*, int32_t, int32_t, Object**)   \
  X(TensorToDLPackVersioned, int, Object*, ManagedTensor**)                       \
  X(TypeKeyToIndex, int, const ByteArray*, int32_t*)                              \
  X(GetTypeInfo, const TypeInfo*, int32_t)                                        \
  X(GetTypeAttrColumn, const AttributeColumn*, const ByteArray*)                  \
  X(EnvRegisterCAPI, int, const char*, void*)                                     \
  X(EnvSetStream, int, int32_t, int32_t, void*, void**)                           \
  X(EnvGetStream, void*, int32_t, int32_t)                                        \
  X(EnvSetDLPackManagedTensorAllocator, int, TensorAllocator, int, TensorAllocator*)

struct TvmFfi {
  void* library;
#define FFI_GEN_DECLARE(name, Result, ...) Result (*name)(__VA_ARGS__);
  FFI_GEN_TVM_FFI_FUNCTIONS(FFI_GEN_DECLARE)
#undef FFI_GEN_DECLARE
  // Null in releases without BigInt.
  int (*BigIntFromByteArray)(const ByteArray*, Any*);
  // Found once, since a program can remove or replace any global function.
  Object* make_array;
  Object* make_list;
  Object* make_shape;
  Object* make_map;
  Object* make_dict;
  Object* map_size;
  Object* map_iterator;
  Object* dict_size;
  Object* dict_iterator;
  Object* load_library;
  Object* module_function;
  Object* global_names;
  Object* remove_global;
};

extern TvmFfi tvm;

// Opens libtvm_ffi once for the process. An empty path takes only a copy that is already loaded,
// and gives false when there is none.
bool OpenTvmFfi(const std::string& path);

// TVM-FFI's tables are process-wide and unlocked, while workers use them at once.
std::recursive_mutex& RegistryMutex();

// Thrown inside the addon; becomes a TVM-FFI error or a JS error at the edge.
struct Failure {
  std::string kind;
  std::string message;
};

// The kinds for a wrong argument to a builtin, which reach the user as JavaScript's own errors.
constexpr char kTypeError[] = "JavaScript TypeError";
constexpr char kRangeError[] = "JavaScript RangeError";

// Thrown when TVM-FFI already holds the error for this thread.
struct AlreadyRaised {};

inline void Check(int status) {
  if (status != 0) throw AlreadyRaised{};
}

inline Any Tagged(int32_t tag, int64_t payload) {
  Any value{};
  value.tag = tag;
  value.integer = payload;
  return value;
}
inline Any Integer(int64_t value) { return Tagged(kInt, value); }
inline Any Boolean(bool value) { return Tagged(kBool, value); }
// Inside an `any`, this is what JavaScript gets as a number: an integer comes as a bigint.
inline Any Real(double value) {
  Any real = Tagged(kFloat, 0);
  real.real = value;
  return real;
}
inline Any ViewOf(Device device) {
  Any value = Tagged(kDevice, 0);
  value.device = device;
  return value;
}
inline Any Pointer(const void* value) {
  return Tagged(kPointer, reinterpret_cast<intptr_t>(value));
}
inline Any ViewOf(Object* object) {
  return object ? Tagged(object->type_index, reinterpret_cast<intptr_t>(object)) : Any{};
}

// A value that owns its reference.
class Value {
 public:
  Value() = default;
  Value(const Any& view) : any_(view) {  // NOLINT: implicit, as every view can be kept.
    if (any_.tag >= kObject) tvm.ObjectIncRef(any_.object);
  }
  Value(const Value& other) : Value(other.any_) {}
  Value(Value&& other) noexcept : any_(other.Release()) {}
  Value& operator=(Value other) noexcept {
    std::swap(any_, other.any_);
    return *this;
  }
  ~Value() {
    if (any_.tag >= kObject) tvm.ObjectDecRef(any_.object);
  }

  static Value Adopt(const Any& owned) {
    Value value;
    value.any_ = owned;
    return value;
  }
  static Value Adopt(Object* owned) { return Adopt(ViewOf(owned)); }

  Any Release() { return std::exchange(any_, Any{}); }
  const Any& operator*() const { return any_; }
  const Any* operator->() const { return &any_; }

 private:
  Any any_{};
};

inline ByteArray BytesOf(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view TextOf(const ByteArray& bytes) { return {bytes.data, bytes.size}; }

// The content of any string or bytes value.
std::string_view TextOf(const Any& value);
Value MakeString(std::string_view text);
Value MakeArray(const std::vector<Value>& elements);
Value MakeRecord(std::initializer_list<std::pair<std::string_view, Value>> fields);
Value MakeError(std::string_view kind, std::string_view message, std::string_view backtrace = "",
                Object* attachment = nullptr);

Value Invoke(Object* function, const Any* args, size_t count);
inline Value Invoke(Object* function, std::initializer_list<Any> args) {
  return Invoke(function, args.begin(), args.size());
}

// None when no such function is registered.
Value FindGlobal(std::string_view name);

// The names in a snapshot of the registry, which calling `tvm.global_names` takes.
std::vector<Value> GlobalNamesIn(const Value& snapshot);

// The keys and values of a Map or Dict, alternating.
std::vector<Value> EntriesOf(const Any& map);

// Takes this thread's pending error, or describes its absence.
Value TakeRaised();

// The exception being handled, as a TVM-FFI error.
Value CurrentError();

// Runs `body` as a safe call: no exception leaves, and a failure is left pending.
template <typename Body>
int Guard(Any* result, Body body) {
  try {
    *result = body().Release();
    return 0;
  } catch (...) {
    tvm.ErrorSetRaised(CurrentError()->object);
    return -1;
  }
}

// A function object that owns `body`, so it also serves to give C++ state a counted handle.
template <typename Body>
Value MakeFunction(Body body) {
  auto owned = std::make_unique<Body>(std::move(body));
  SafeCall call = [](void* self, const Any* args, int32_t count, Any* result) {
    return Guard(result, [&]() -> Value { return (*static_cast<Body*>(self))(args, count); });
  };
  Object* function;
  Check(tvm.FunctionCreate(
      owned.get(), call, [](void* self) { delete static_cast<Body*>(self); }, &function));
  owned.release();
  return Value::Adopt(function);
}

// Wraps C++ state in an object that JavaScript can hold and hand back.
template <typename State>
Value MakeResource(std::shared_ptr<State> state) {
  return MakeFunction([state](const Any*, int32_t) { return Pointer(state.get()); });
}

template <typename State>
State& ResourceOf(const Any& resource) {
  return *static_cast<State*>(Invoke(resource.object, {})->pointer);
}

}  // namespace ffi_gen

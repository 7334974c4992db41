// Callees that do next to nothing, so that the binding is what is measured.
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/dict.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/container/tuple.h>
#include <tvm/ffi/reflection/registry.h>

#include <chrono>
#include <cstdlib>
#include <vector>

namespace bench {

using namespace tvm::ffi;

class CounterObj : public Object {
 public:
  explicit CounterObj(int count) : count(count) {}
  int Plus(int other) const { return count + other; }
  int count;

  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("bench.Counter", CounterObj, Object);
};

struct Malloc {
  void AllocData(DLTensor* tensor) { tensor->data = std::malloc(GetDataSize(*tensor)); }
  void FreeData(DLTensor* tensor) { std::free(tensor->data); }
};

// Each call is a function and its arguments. Gives the seconds that `count` runs of all take from
// C.
double TimeFromC(Array<Array<Any>> calls, int64_t count) {
  struct Prepared {
    void* self;
    TVMFFISafeCallType call;
    const TVMFFIAny* cells;
    int32_t size;
  };
  std::vector<Prepared> all;
  for (const Array<Any>& each : calls) {
    const auto* cells = reinterpret_cast<const TVMFFIAny*>(each.GetArrayObj()->begin());
    void* self = cells[0].v_obj;
    all.push_back({self, TVMFFIFunctionGetCellPtr(self)->safe_call, cells + 1,
                   static_cast<int32_t>(each.size() - 1)});
  }
  const auto started = std::chrono::steady_clock::now();
  for (; count > 0; --count) {
    for (const auto& [self, call, cells, size] : all) {
      TVMFFIAny result{};
      TVM_FFI_CHECK_SAFE_CALL(call(self, cells, size, &result));
    }
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

#define THREE(n)                                               \
  def("bench.nop" #n, [] {                                     \
  }).def("bench.add" #n, [](int64_t a, int64_t b) -> int64_t { \
      return a + b;                                            \
    }).def("bench.tensors" #n, [](TensorView a, TensorView b, TensorView c) {})
#define TWELVE(n) THREE(n##0).THREE(n##1).THREE(n##2).THREE(n##3)
#define THIRTY_SIX(n) TWELVE(n##0).TWELVE(n##1).TWELVE(n##2)

// A letter for each parameter gives 108 functions, no two of one signature.
using Type_i = int64_t;
using Type_f = double;
using Type_t = TensorView;
using Type_b = bool;
#define MIXED(w, x, y, z) def("mixed." #w #x #y #z, [](Type_##w, Type_##x, Type_##y, Type_##z) {})
#define MIXED_4(w, x, y) MIXED(w, x, y, i).MIXED(w, x, y, f).MIXED(w, x, y, t).MIXED(w, x, y, b)
#define MIXED_12(w, x) MIXED_4(w, x, i).MIXED_4(w, x, f).MIXED_4(w, x, t)
#define MIXED_36(w) MIXED_12(w, i).MIXED_12(w, f).MIXED_12(w, t)

TVM_FFI_STATIC_INIT_BLOCK() {
  namespace refl = tvm::ffi::reflection;
  refl::ObjectDef<CounterObj>().def(refl::init<int>()).def("plus", &CounterObj::Plus);
  refl::GlobalDef().THIRTY_SIX(0).THIRTY_SIX(1).THIRTY_SIX(2);
  refl::GlobalDef().MIXED_36(i).MIXED_36(f).MIXED_36(t);
  refl::GlobalDef()
      .THREE()
      .def("bench.attention", [](Tensor query, Tensor keys, Tensor values, Tensor tables,
                                 Tensor lengths, int block_size, Tensor longest, Tensor sums,
                                 Tensor logits, Tensor partial, Tensor out) {})
      .def("bench.tuple", [](Tuple<Tensor, Tensor, Tensor> tensors) {})
      .def("bench.layout",
           [](TensorView x, Optional<Tensor> mask, Shape shape, DLDataType dtype) {})
      .def("bench.size", [](Dict<Any, Any> entries) { return static_cast<int>(entries.size()); })
      .def("bench.scale", [](TensorView x, double factor, int axis, bool flag) { return axis; })
      .def("bench.text", [](String text) { return text; })
      .def("bench.count", [](Array<int64_t> values) { return static_cast<int>(values.size()); })
      .def("bench.apply",
           [](TypedFunction<int(int)> callback, int value) { return callback(value); })
      .def("bench.make",
           [] { return Tensor::FromNDAlloc(Malloc(), Shape({4}), {kDLFloat, 32, 1}, {kDLCPU, 0}); })
      .def("bench.address_of",
           [](ObjectRef object) { return reinterpret_cast<int64_t>(object.get()); })
      .def("bench.time_from_c", TimeFromC);
}

}  // namespace bench

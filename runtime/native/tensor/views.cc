// Views of a tensor's memory. None may reach outside its base tensor.
#include <algorithm>

#include "../builtins.h"
#include "../names.h"
#include "tensor.h"

namespace ffi_gen {
namespace {

using Wide = __int128;

Value MakeView(const Any& base_value, TensorCell view, Wide byte_offset) {
  const TensorCell& base = TensorOf(base_value);
  auto [base_begin, base_end] = ReachOf(base);
  auto [begin, end] = ReachOf(view);
  if (byte_offset + begin < base_begin || byte_offset + end > base_end) {
    if (begin != end) throw Failure{"ValueError", kOutsideMemory};
    // An empty view may start anywhere, but its address must stay valid.
    byte_offset = 0;
  }
  view.data = base.data;
  view.device = base.device;
  view.byte_offset = base.byte_offset + byte_offset;
  return MakeTensor(view, StorageOf(base_value));
}

Wide BytesIn(int64_t elements, DataType dtype) {
  const Wide bits = Wide{elements} * ElementBits(dtype);
  if (bits % 8 == 0) return bits / 8;
  throw Failure{kRangeError, "A view must start on a whole byte, not after " +
                                 std::to_string(elements) + " elements of " + NameOf(dtype) + "."};
}

// A tensor's axes, to be changed into those of a view.
struct Axes {
  const Any& base;
  std::vector<int64_t> shape, strides;
  int64_t offset = 0;

  explicit Axes(const Any& tensor) : base(tensor) {
    const TensorCell& cell = TensorOf(tensor);
    // Proves that no product of an index and a stride overflows.
    ReachOf(cell);
    shape.assign(cell.shape, cell.shape + cell.ndim);
    strides.assign(cell.strides, cell.strides + cell.ndim);
  }

  void Skip(size_t axis, int64_t count) {
    // An empty tensor's strides can be anything.
    if (ByteSize(TensorOf(base)) > 0) offset = count * strides[axis];
  }

  Value View() {
    TensorCell view = TensorOf(base);
    view.ndim = shape.size();
    view.shape = shape.data();
    view.strides = strides.data();
    return MakeView(base, view, BytesIn(offset, view.dtype));
  }
};

// A negative index counts from the end.
int64_t Within(const char* name, const Any& index, int64_t extent) {
  if (index.integer >= -extent && index.integer < extent) {
    return index.integer < 0 ? index.integer + extent : index.integer;
  }
  throw Failure{kRangeError, std::string("Tensor: the ") + name + " must be at least " +
                                 std::to_string(-extent) + " and below " + std::to_string(extent) +
                                 ", got " + std::to_string(index.integer)};
}

Value View(const Any* args) {
  const DataType dtype = TensorOf(args[0]).dtype;
  return MakeView(args[0], LayoutOf(args[1], args[2], dtype), BytesIn(args[3].integer, dtype));
}

Value ReadOnly(const Any* args) {
  Storage storage = StorageOf(args[0]);
  storage.is_read_only = true;
  return MakeTensor(TensorOf(args[0]), std::move(storage));
}

// Replaces an extent of -1 with the one that makes the shape hold `count` elements.
Value InferExtent(const Any& shape, int64_t count) {
  const ShapeCell& cell = CellOf<ShapeCell>(shape.object);
  std::vector<int64_t> extents(cell.data, cell.data + cell.size);
  const auto unknown = std::find(extents.begin(), extents.end(), -1);
  if (unknown == extents.end()) return shape;
  TensorCell layout{nullptr, {}, static_cast<int32_t>(cell.size), {}, extents.data(), nullptr, 0};
  const std::string subject = "Tensor.reshape: " + ShapeText(layout);
  *unknown = 1;
  if (*std::min_element(extents.begin(), extents.end()) < 0) {
    throw Failure{kRangeError, subject + " may have one extent of -1, and no other negative one"};
  }
  const int64_t others = ElementCount(layout);
  if (others == 0) throw Failure{kRangeError, subject + " is ambiguous, as another extent is 0"};
  if (count % others != 0) {
    throw Failure{kRangeError, subject + " does not hold " + std::to_string(count) + " elements"};
  }
  *unknown = count / others;
  std::vector<Any> cells(extents.size());
  std::transform(extents.begin(), extents.end(), cells.begin(), Integer);
  return Invoke(tvm.make_shape, cells.data(), cells.size());
}

Value Reshape(const Any* args) {
  const TensorCell& base = TensorOf(args[0]);
  const Value shape = InferExtent(args[1], ElementCount(base));
  const TensorCell view = LayoutOf(*shape, Any{}, base.dtype);
  if (!IsContiguous(base)) {
    throw Failure{kTypeError, "Tensor.reshape needs a contiguous tensor; clone() it first."};
  }
  if (ElementCount(view) != ElementCount(base)) {
    throw Failure{kRangeError, "Tensor.reshape: " + ShapeText(view) + " does not hold " +
                                   std::to_string(ElementCount(base)) + " elements"};
  }
  return MakeView(args[0], view, 0);
}

Value Slice(const Any* args) {
  Axes axes(args[0]);
  const size_t axis = Within("axis", args[1], axes.shape.size());
  const int64_t extent = axes.shape[axis], step = args[4].integer;
  if (step < 1) {
    throw Failure{kRangeError, "Tensor.slice takes a positive step, got " + std::to_string(step)};
  }
  auto clamp = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + extent : index, 0, extent);
  };
  const int64_t start = clamp(args[2].integer), end = clamp(args[3].integer);
  axes.shape[axis] = end > start ? (end - start - 1) / step + 1 : 0;
  if (axes.shape[axis] > 0) axes.Skip(axis, start);
  // It can overflow only where it is never used: with one element, or none.
  int64_t stride;
  if (!__builtin_mul_overflow(axes.strides[axis], step, &stride)) axes.strides[axis] = stride;
  return axes.View();
}

Value Select(const Any* args) {
  Axes axes(args[0]);
  const size_t axis = Within("axis", args[1], axes.shape.size());
  axes.Skip(axis, Within("index", args[2], axes.shape[axis]));
  axes.shape.erase(axes.shape.begin() + axis);
  axes.strides.erase(axes.strides.begin() + axis);
  return axes.View();
}

Value Transpose(const Any* args) {
  Axes axes(args[0]);
  const size_t first = Within("axis", args[1], axes.shape.size());
  const size_t second = Within("axis", args[2], axes.shape.size());
  std::swap(axes.shape[first], axes.shape[second]);
  std::swap(axes.strides[first], axes.strides[second]);
  return axes.View();
}

// The smallest corner that holds the first `count` elements.
Value Corner(const Any* args) {
  Axes axes(args[0]);
  int64_t wanted = args[1].integer;
  for (auto extent = axes.shape.rbegin(); extent != axes.shape.rend(); ++extent) {
    const int64_t whole = std::exchange(*extent, std::min(*extent, wanted));
    if (whole > 0) wanted = (wanted - 1) / whole + 1;
  }
  return axes.View();
}

// The alignment of one lane, or of one part of a complex number.
size_t AlignmentOf(DataType dtype) {
  const int bits = IsComplex(dtype) ? dtype.bits / 2 : dtype.bits;
  return std::clamp((bits & -bits) / 8, 1, 8);
}

// All of a typed array, as any shape and dtype. Without a shape it has one axis.
Value Reinterpret(const Any* args) {
  const TensorCell& array = TensorOf(args[0]);
  const DataType dtype = args[2].dtype;
  int64_t count = 8 * ByteSize(array) / std::max<int64_t>(ElementBits(dtype), 1);
  const TensorCell view = args[1].tag == kNone
                              ? TensorCell{nullptr, {}, 1, dtype, &count, nullptr, 0}
                              : LayoutOf(args[1], Any{}, dtype);
  if (reinterpret_cast<uintptr_t>(array.data) % AlignmentOf(dtype) != 0) {
    throw Failure{kRangeError, "Tensor.from: parameter data must be aligned for " + NameOf(dtype) +
                                   ", to a multiple of " + std::to_string(AlignmentOf(dtype)) +
                                   " bytes"};
  }
  if (ByteSize(view) != ByteSize(array)) {
    throw Failure{kRangeError, "Tensor.from: parameter shape must be one for the " +
                                   std::to_string(count) + " elements given, got " +
                                   ShapeText(view)};
  }
  return MakeView(args[0], view, 0);
}

// The bytes of a buffer that has room for such a tensor at an aligned address.
Value PaddedSize(const Any* args) {
  return Real(ByteSize(LayoutOf(args[0], Any{}, args[1].dtype)) + kHostAlignment);
}

Value AlignedView(const Any* args) {
  const uintptr_t padding = -reinterpret_cast<uintptr_t>(TensorOf(args[0]).data) % kHostAlignment;
  return MakeView(args[0], LayoutOf(args[1], Any{}, args[2].dtype), padding);
}

}  // namespace

void AddViewBuiltins(Builtins& builtins) {
  builtins.insert({
      {"view",
       {View,
        "Tensor.view(this: keptTensor, shape, strides: optionalShape, offset: int64): tensor"}},
      {"readOnly", {ReadOnly, "Tensor.readOnly(this: keptTensor): tensor"}},
      {"reshape", {Reshape, "Tensor.reshape(this: keptTensor, shape): tensor"}},
      {"slice",
       {Slice,
        "Tensor.slice(this: keptTensor, axis: int64, start: int64, end: int64, step: int64): "
        "tensor"}},
      {"select", {Select, "Tensor.select(this: keptTensor, axis: int64, index: int64): tensor"}},
      {"transpose",
       {Transpose, "Tensor.transpose(this: keptTensor, first: int64, second: int64): tensor"}},
      {"corner", {Corner, "console.log(this: keptTensor, count: int64): tensor"}},
      {"reinterpret",
       {Reinterpret, "Tensor.from(data: tensor, shape: optionalShape, dtype): tensor"}},
      {"paddedSize", {PaddedSize, "Tensor.empty(shape, dtype): float64"}},
      {"alignedView", {AlignedView, "Tensor.empty(buffer: tensor, shape, dtype): tensor"}},
  });
}

}  // namespace ffi_gen

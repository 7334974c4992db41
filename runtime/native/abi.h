// The part of TVM-FFI's and DLPack's C ABI that the addon uses. A test compares these layouts
// with the real headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ffi_gen {

enum Tag : int32_t {
  // The negative ones are ours alone. src/core/frame.ts describes the inline cells.
  kInlineFloats = -5,
  kInlineIntegers = -4,
  kInlineTypedArray = -3,
  kInlineContainer = -2,
  // A result cell that holds the error of a failed call.
  kRaised = -1,
  kNone = 0,
  kInt = 1,
  kBool = 2,
  kFloat = 3,
  kPointer = 4,
  kDataType = 5,
  kDevice = 6,
  kTensorPointer = 7,
  kRawString = 8,
  kBytesPointer = 9,
  kMovedObject = 10,
  kSmallString = 11,
  kSmallBytes = 12,
  kObject = 64,
  kString = 65,
  kBytes = 66,
  kError = 67,
  kFunction = 68,
  kShape = 69,
  kTensor = 70,
  kArray = 71,
  kMap = 72,
  kModule = 73,
  kList = 75,
  kDict = 76,
  // From TVM-FFI 0.1.16 on.
  kBigInt = 78,
  // Classes get their indices from here up, as they are registered.
  kFirstClass = 128,
};

enum DeviceType : int32_t {
  kCpu = 1,
  kCuda = 2,
  kCudaHost = 3,
  kRocm = 10,
  kRocmHost = 11,
  kCudaManaged = 13,
  kTpuHost = 20,
};

enum DataTypeCode : uint8_t { kOpaqueHandle = 3, kBfloat = 4, kComplex = 5, kBcomplex = 18 };

enum MemberFlag : int64_t { kWritable = 1, kSetterIsFunction = 2048 };

constexpr uint64_t kReadOnlyTensorFlag = 1;
constexpr uint64_t kPaddedSubByteFlag = 4;

struct Device {
  int32_t type;
  int32_t id;
};

struct DataType {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
};

struct TensorCell {
  void* data;
  Device device;
  int32_t ndim;
  DataType dtype;
  int64_t* shape;
  int64_t* strides;
  uint64_t byte_offset;
};

struct ManagedTensor {
  uint32_t major;
  uint32_t minor;
  void* manager;
  void (*deleter)(ManagedTensor* self);
  uint64_t flags;
  TensorCell tensor;
};

struct Object {
  uint64_t counts;
  int32_t type_index;
  uint32_t padding;
  void (*deleter)(void* self, int flags);
};

// An object's counts when it has one strong reference, which stands for one weak reference too.
constexpr uint64_t kOneReference = uint64_t{1} << 32 | 1;
// The flags of a deleter.
constexpr int kLastStrong = 1, kLastWeak = 2;

struct InlineElements {
  int32_t first_word;
  int32_t count;
};

struct Any {
  int32_t tag;
  uint32_t small_length;
  union {
    int64_t integer;
    double real;
    void* pointer;
    Object* object;
    DataType dtype;
    Device device;
    char small[8];
    InlineElements elements;
  };
};

struct ByteArray {
  const char* data;
  size_t size;
};

struct ShapeCell {
  const int64_t* data;
  size_t size;
};

struct SequenceCell {
  Any* data;
  int64_t size;
  int64_t capacity;
  // Null when the elements are part of the object's own allocation.
  void (*delete_data)(void* data);
};

struct ErrorCell {
  ByteArray kind;
  ByteArray message;
  ByteArray backtrace;
};

using SafeCall = int (*)(void* self, const Any* args, int32_t count, Any* result);

struct FunctionCell {
  SafeCall safe_call;
};

struct FieldInfo {
  ByteArray name;
  ByteArray doc;
  ByteArray metadata;
  int64_t flags;
  int64_t size;
  int64_t alignment;
  int64_t offset;
  int (*getter)(void* field, Any* result);
  void* setter;
  Any default_value;
  int32_t static_type_index;
};

struct MethodInfo {
  ByteArray name;
  ByteArray doc;
  ByteArray metadata;
  int64_t flags;
  Any method;
};

struct TypeMetadata {
  ByteArray doc;
  void* creator;
  int32_t total_size;
  // 0 for a class that has no structural equality.
  int32_t structural_kind;
};

struct TypeInfo {
  int32_t index;
  int32_t depth;
  ByteArray key;
  const TypeInfo** ancestors;
  uint64_t key_hash;
  int32_t field_count;
  int32_t method_count;
  const FieldInfo* fields;
  const MethodInfo* methods;
  const TypeMetadata* metadata;
};

struct AttributeColumn {
  const Any* data;
  int32_t size;
  int32_t begin_index;
};

using SetAllocationError = void (*)(void* context, const char* kind, const char* message);
using TensorAllocator = int (*)(TensorCell* prototype, ManagedTensor** out, void* error_context,
                                SetAllocationError set_error);

// The public cell that follows an object's header.
template <typename Cell>
Cell& CellOf(Object* object) {
  return *reinterpret_cast<Cell*>(object + 1);
}

}  // namespace ffi_gen

// The steps of writing and reading values that JavaScript cannot do in the shared memory alone.
#include <algorithm>
#include <cstring>

#include "../operation.h"
#include "../tensor/tensor.h"
#include "call.h"
#include "release.h"

namespace ffi_gen {
namespace {

// Never small, and followed by a NUL, so that raw pointers into it stay valid.
const ByteArray* KeepBuffer(Context& context, std::string content) {
  struct Buffer {
    std::string content;
    ByteArray view;
  };
  auto buffer = std::make_shared<Buffer>(Buffer{std::move(content), {}});
  buffer->view = BytesOf(buffer->content);
  context.KeepTemporary(MakeResource(buffer));
  return &buffer->view;
}

napi_value PutString(const Operands& in) {
  Context& context = in.context();
  std::string text = in.Text(1);
  in.Cell(0) = in.Bool(2)
                   ? Tagged(kRawString,
                            reinterpret_cast<intptr_t>(KeepBuffer(context, std::move(text))->data))
                   : context.KeepTemporary(MakeString(text));
  return nullptr;
}

napi_value PutBytes(const Operands& in) {
  Context& context = in.context();
  void* data = nullptr;
  size_t size = 0;
  napi_get_typedarray_info(in.env, in[1], nullptr, &size, &data, nullptr, nullptr);
  ByteArray content{size ? static_cast<char*>(data) : "", size};
  if (in.Bool(2)) {
    const ByteArray* kept = KeepBuffer(context, std::string(TextOf(content)));
    in.Cell(0) = Tagged(kBytesPointer, reinterpret_cast<intptr_t>(kept));
  } else {
    Any bytes{};
    Check(tvm.BytesFromByteArray(&content, &bytes));
    in.Cell(0) = context.KeepTemporary(Value::Adopt(bytes));
  }
  return nullptr;
}

// Turns a magnitude into a negative number in two's complement, and back.
void Negate(std::vector<uint64_t>& words) {
  bool carry = true;
  for (uint64_t& word : words) {
    word = ~word + carry;
    carry = carry && word == 0;
  }
}

// Gives false where TVM-FFI has no BigInt.
napi_value PutBigInt(const Operands& in) {
  if (!tvm.BigIntFromByteArray) return in.Number(false);
  size_t count = 0;
  int is_negative = 0;
  napi_get_value_bigint_words(in.env, in[1], nullptr, &count, nullptr);
  // One more, for the sign.
  std::vector<uint64_t> words(count + 1);
  napi_get_value_bigint_words(in.env, in[1], &is_negative, &count, words.data());
  if (is_negative) Negate(words);
  ByteArray content{reinterpret_cast<char*>(words.data()), words.size() * sizeof(uint64_t)};
  Any integer{};
  Check(tvm.BigIntFromByteArray(&content, &integer));
  in.Cell(0) = in.context().KeepTemporary(Value::Adopt(integer));
  return in.Number(true);
}

napi_value GetBigInt(const Operands& in) {
  // The count of words, and then the words.
  const uint64_t* cell = &CellOf<uint64_t>(in.Cell(0).object);
  std::vector<uint64_t> words(cell + 1, cell + 1 + cell[0]);
  const bool is_negative = words.back() >> 63;
  if (is_negative) Negate(words);
  napi_value integer = nullptr;
  napi_create_bigint_words(in.env, is_negative, words.size(), words.data(), &integer);
  return integer;
}

napi_value Spill(const Operands& in) {
  Context& context = in.context();
  const Any* chunk = &in.Cell(0);
  context.spilled.insert(context.spilled.end(), chunk, chunk + kChunkCells);
  context.header->spilled = context.spilled.size();
  return nullptr;
}

// Operands: the target cell, the container's tag, its last chunk, and its whole count.
napi_value PutContainer(const Operands& in) {
  Context& context = in.context();
  Object* maker = ContainerMaker(in.Int(1));
  const Any* chunk = &in.Cell(2);
  const size_t count = in.Int(3);
  Value container;
  if (count < kChunkCells) {
    container = Invoke(maker, chunk, count);
  } else {
    const size_t last_count = count % kChunkCells;
    const size_t first = context.spilled.size() - (count - last_count);
    std::vector<Any> all(context.spilled.begin() + first, context.spilled.end());
    all.insert(all.end(), chunk, chunk + last_count);
    container = Invoke(maker, all.data(), count);
    context.spilled.resize(context.header->spilled = first);
  }
  in.Cell(0) = context.KeepTemporary(std::move(container));
  return nullptr;
}

napi_value GetString(const Operands& in) {
  Value owner = in.Bool(1) ? Value::Adopt(in.Cell(0)) : Value();
  return in.String(TextOf(in.Cell(0)));
}

napi_value GetBytes(const Operands& in) {
  std::string_view content = TextOf(in.Cell(0));
  void* data;
  napi_value buffer = nullptr;
  if (napi_create_arraybuffer(in.env, content.size(), &data, &buffer) == napi_ok &&
      !content.empty()) {
    std::memcpy(data, content.data(), content.size());
  }
  return buffer;
}

// Operands: a container's cell, the first index wanted, and where to copy that chunk. Gives the
// whole count. A map first becomes an array of its keys and values.
napi_value GetChunk(const Operands& in) {
  Any& container = in.Cell(0);
  if (container.tag == kMap || container.tag == kDict) {
    container = in.context().KeepTemporary(MakeArray(EntriesOf(container)));
  }
  const int64_t first = in.Int(1);
  Any* chunk = &in.Cell(2);
  if (container.tag == kShape) {
    const ShapeCell& shape = CellOf<ShapeCell>(container.object);
    const int64_t count = std::clamp<int64_t>(shape.size - first, 0, kChunkCells);
    std::transform(shape.data + first, shape.data + first + count, chunk, Integer);
    return in.Number(shape.size);
  }
  const SequenceCell& sequence = CellOf<SequenceCell>(container.object);
  std::copy_n(sequence.data + first, std::clamp<int64_t>(sequence.size - first, 0, kChunkCells),
              chunk);
  return in.Number(sequence.size);
}

// Turns a borrowed cell into one that JavaScript owns.
napi_value Retain(const Operands& in) {
  Any& cell = in.Cell(0);
  Value kept = cell.tag == kTensorPointer ? BorrowTensor(TensorOf(cell)) : Value(cell);
  cell = kept.Release();
  if (cell.tag == kTensor) in.context().header->device = NormalizeTensor(cell);
  return nullptr;
}

// Hands an owned result to the temporaries, so that reading it can treat it as borrowed.
napi_value KeepResult(const Operands& in) {
  in.context().KeepTemporary(Value::Adopt(in.Cell(0).object));
  return nullptr;
}

// Follows every call with a callback, so it takes no operands: each costs as much as the crossing.
napi_value TestShared(napi_env env, napi_callback_info) {
  Context& context = Context::Of(env);
  Any& cell = context.At<Any>(context.header->top);
  cell = Boolean(IsShared(cell.object));
  return nullptr;
}

napi_value Unwind(const Operands& in) {
  in.context().Unwind(in.Int(0), in.Int(1));
  return nullptr;
}

}  // namespace

Object* ContainerMaker(int32_t tag) {
  switch (tag) {
    case kList:
      return tvm.make_list;
    case kShape:
      return tvm.make_shape;
    case kMap:
      return tvm.make_map;
    case kDict:
      return tvm.make_dict;
    default:
      return tvm.make_array;
  }
}

void ExportValues(napi_env env, napi_value exports) {
  Export<PutString>(env, exports, "putString");
  Export<PutBytes>(env, exports, "putBytes");
  Export<PutBigInt>(env, exports, "putBigInt");
  Export<GetBigInt>(env, exports, "getBigInt");
  Export<Spill>(env, exports, "spill");
  Export<PutContainer>(env, exports, "putContainer");
  Export<GetString>(env, exports, "getString");
  Export<GetBytes>(env, exports, "getBytes");
  Export<GetChunk>(env, exports, "getChunk");
  Export<Retain>(env, exports, "retain");
  Export<KeepResult>(env, exports, "keepResult");
  Export(env, exports, "testShared", TestShared);
  Export<Unwind>(env, exports, "unwind");
}

}  // namespace ffi_gen

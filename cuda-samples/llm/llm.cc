// What a Llama decoder needs besides RMSNorm and attention. A row is one token of one sequence.
#include <tvm/ffi/function.h>

#include "../common/checks.h"
#include "../common/run.h"
#include "llm_cpu.h"

namespace samples::llm {

template <int kRank>
static void CheckLike(TensorView tensor, TensorView first, const char* name) {
  CheckDense<kRank>(tensor, name);
  CheckFloating(tensor, name);
  CheckSameDType(tensor, first, name);
  CheckSameDevice(tensor, first, name);
}

template <int kRank>
static int32_t* CheckIndices(TensorView tensor, TensorView first, const char* name) {
  CheckDense<kRank>(tensor, name);
  CheckInt32(tensor, name);
  CheckSameDevice(tensor, first, name);
  return static_cast<int32_t*>(tensor.data_ptr());
}

/**
 * Looks up each token's row of a table. A token that the table lacks gives NaN.
 * @param table `[vocabulary, width]`.
 * @param tokens `[rows]`.
 * @param output Receives `[rows, width]`.
 */
void Embed(TensorView table, TensorView tokens, TensorView output) {
  CheckDense<2>(table, "table");
  CheckFloating(table, "table");
  const int32_t* ids = CheckIndices<1>(tokens, table, "tokens");
  CheckLike<2>(output, table, "output");
  CheckShape(output, {tokens.size(0), table.size(1)}, "output");
  Run(table.device(), EmbedWork{table.dtype(), output.numel(), table.data_ptr(), ids,
                                output.data_ptr(), table.size(0), table.size(1)});
}

/**
 * Multiplies by the transpose of a weight.
 * @param input `[rows, inputs]`.
 * @param weight `[outputs, inputs]`.
 * @param output Receives `[rows, outputs]`.
 * @param accumulate Adds to `output`, as a residual connection does.
 */
void Linear(TensorView input, TensorView weight, TensorView output, bool accumulate = false) {
  CheckDense<2>(input, "input");
  CheckFloating(input, "input");
  CheckLike<2>(weight, input, "weight");
  CheckLike<2>(output, input, "output");
  CheckShape(weight, {output.size(1), input.size(1)}, "weight");
  CheckShape(output, {input.size(0), weight.size(0)}, "output");
  Run(input.device(),
      LinearWork{input.dtype(), input.data_ptr(), weight.data_ptr(), output.data_ptr(),
                 input.size(0), input.size(1), weight.size(0), accumulate});
}

/**
 * Applies the rotary embedding to queries and keys, and stores keys and values in their pages.
 * @param qkv Each row's queries, keys and values: `[rows, (heads + 2 * kv_heads) * head_size]`.
 * @param lengths How long each row's sequence is, up to and with that row.
 * @param page_table The pages of each row's sequence, in order.
 * @param theta The base of the rotary frequencies.
 * @param query Receives `[rows, heads, head_size]`.
 * @param key_cache `[pages, kv_heads, page_size, head_size]`.
 * @param value_cache Shaped like `key_cache`.
 */
void RotateAndCache(TensorView qkv, TensorView lengths, TensorView page_table, float theta,
                    TensorView query, TensorView key_cache, TensorView value_cache) {
  CheckDense<2>(qkv, "qkv");
  CheckFloating(qkv, "qkv");
  const int32_t* ends = CheckIndices<1>(lengths, qkv, "lengths");
  const int32_t* table = CheckIndices<2>(page_table, qkv, "page_table");
  CheckLike<3>(query, qkv, "query");
  CheckLike<4>(key_cache, qkv, "key_cache");
  CheckLike<4>(value_cache, qkv, "value_cache");
  const int64_t rows = query.size(0), heads = query.size(1), head_size = query.size(2);
  const int64_t pages = key_cache.size(0), kv_heads = key_cache.size(1);
  const int64_t page_size = key_cache.size(2);
  TVM_FFI_CHECK(head_size % 2 == 0, ValueError) << "a head must have an even size";
  CheckShape(qkv, {rows, (heads + 2 * kv_heads) * head_size}, "qkv");
  CheckShape(lengths, {rows}, "lengths");
  CheckShape(page_table, {rows, page_table.size(1)}, "page_table");
  CheckShape(key_cache, {pages, kv_heads, page_size, head_size}, "key_cache");
  CheckShape(value_cache, {pages, kv_heads, page_size, head_size}, "value_cache");
  Run(qkv.device(),
      RotateWork{qkv.dtype(), qkv.numel() / 2, qkv.data_ptr(), ends, table, query.data_ptr(),
                 key_cache.data_ptr(), value_cache.data_ptr(), heads, kv_heads, head_size, pages,
                 page_size, page_table.size(1), theta});
}

/**
 * Computes `silu(gate) * up`.
 * @param gate_up Each row's gate, and then its up projection: `[rows, 2 * width]`.
 * @param output Receives `[rows, width]`.
 */
void SwiGlu(TensorView gate_up, TensorView output) {
  CheckDense<2>(gate_up, "gate_up");
  CheckFloating(gate_up, "gate_up");
  CheckLike<2>(output, gate_up, "output");
  CheckShape(gate_up, {output.size(0), 2 * output.size(1)}, "gate_up");
  Run(gate_up.device(), SwiGluWork{gate_up.dtype(), output.numel(), gate_up.data_ptr(),
                                   output.data_ptr(), output.size(1)});
}

/**
 * Finds the first greatest value of each row.
 * @param input `[rows, width]`.
 * @param output Receives their columns, `[rows]`.
 */
void Argmax(TensorView input, TensorView output) {
  CheckDense<2>(input, "input");
  CheckFloating(input, "input");
  int32_t* columns = CheckIndices<1>(output, input, "output");
  CheckShape(output, {input.size(0)}, "output");
  Run(input.device(),
      ArgmaxWork{input.dtype(), input.data_ptr(), columns, input.size(0), input.size(1)});
}

}  // namespace samples::llm

TVM_FFI_DLL_EXPORT_TYPED_FUNC(embed, samples::llm::Embed);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(linear, samples::llm::Linear);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(rotate_and_cache, samples::llm::RotateAndCache);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(swiglu, samples::llm::SwiGlu);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(argmax, samples::llm::Argmax);

// The work of each kernel. An elementwise one is written once, for the GPU and for its CPU twin.
#pragma once

#include <dlpack/dlpack.h>

#include <cmath>
#include <cstdint>

#include "../common/portable.h"

namespace samples::llm {

struct EmbedWork {
  DLDataType dtype;
  int64_t elements;
  const void* table;
  const int32_t* tokens;
  void* output;
  int64_t vocabulary, width;

  template <typename T>
  SAMPLES_PORTABLE void Apply(int64_t i) const {
    const int64_t token = tokens[i / width];
    const bool is_known = token >= 0 && token < vocabulary;
    static_cast<T*>(output)[i] =
        is_known ? static_cast<const T*>(table)[token * width + i % width] : T(NAN);
  }
};

// An element is a pair of columns, half a head apart.
struct RotateWork {
  DLDataType dtype;
  int64_t elements;
  const void* qkv;
  const int32_t *lengths, *page_table;
  void *query, *key_cache, *value_cache;
  int64_t heads, kv_heads, head_size, pages, page_size, table_width;
  float theta;

  template <typename T>
  SAMPLES_PORTABLE void Apply(int64_t i) const {
    const int64_t half = head_size / 2, all_heads = heads + 2 * kv_heads;
    const int64_t column = i % half, head = i / half % all_heads, row = i / half / all_heads;
    const int64_t position = lengths[row] - 1;
    const bool is_value = head >= heads + kv_heads;
    T* target = Target<T>(row, head, position);
    if (!target) return;
    const T* source = static_cast<const T*>(qkv) + (row * all_heads + head) * head_size;
    const float x = float(source[column]), y = float(source[column + half]);
    const float angle = is_value ? 0 : position * powf(theta, -float(column) / half);
    target[column] = T(x * cosf(angle) - y * sinf(angle));
    target[column + half] = T(y * cosf(angle) + x * sinf(angle));
  }

  // Where a head goes, or null if the position has no page.
  template <typename T>
  SAMPLES_PORTABLE T* Target(int64_t row, int64_t head, int64_t position) const {
    if (head < heads) return static_cast<T*>(query) + (row * heads + head) * head_size;
    if (position < 0 || position >= table_width * page_size) return nullptr;
    const int64_t page = page_table[row * table_width + position / page_size];
    if (page < 0 || page >= pages) return nullptr;
    T* cache = static_cast<T*>(head < heads + kv_heads ? key_cache : value_cache);
    const int64_t kv_head = (head - heads) % kv_heads;
    return cache + ((page * kv_heads + kv_head) * page_size + position % page_size) * head_size;
  }
};

struct SwiGluWork {
  DLDataType dtype;
  int64_t elements;
  const void* gate_up;
  void* output;
  int64_t width;

  template <typename T>
  SAMPLES_PORTABLE void Apply(int64_t i) const {
    const T* pair = static_cast<const T*>(gate_up) + i / width * 2 * width + i % width;
    const float gate = float(pair[0]);
    static_cast<T*>(output)[i] = T(gate / (1 + expf(-gate)) * float(pair[width]));
  }
};

struct LinearWork {
  DLDataType dtype;
  const void *input, *weight;
  void* output;
  int64_t rows, inputs, outputs;
  bool accumulate;
};

struct ArgmaxWork {
  DLDataType dtype;
  const void* input;
  int32_t* output;
  int64_t rows, width;
};

// The greatest value so far. Of equal values the first wins.
struct Best {
  float value;
  int32_t index;

  SAMPLES_PORTABLE void Merge(Best other) {
    if (other.value > value || (other.value == value && other.index < index)) *this = other;
  }
};

const char* RunOnCuda(const EmbedWork& work, void* stream);
const char* RunOnCuda(const RotateWork& work, void* stream);
const char* RunOnCuda(const SwiGluWork& work, void* stream);
const char* RunOnCuda(const LinearWork& work, void* stream);
const char* RunOnCuda(const ArgmaxWork& work, void* stream);

}  // namespace samples::llm

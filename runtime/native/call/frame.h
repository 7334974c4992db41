// The memory that JavaScript and the addon share. src/core/frame.ts describes the same layout.
#pragma once

#include "../abi.h"

namespace ffi_gen {

constexpr int kWordsPerCell = 4;
constexpr int kStackStart = 1024;
constexpr int kStackLimit = 256 * 1024;
constexpr int kNurserySize = 256;
// Containers cross in runs of this many cells, so their size is not bound by the stack's.
constexpr int kChunkCells = 128;
// The most cells, and so operands, that a specialised frame may have before its arrays.
constexpr int kMostInlineCells = 400;

struct SharedHeader {
  // The first free word of the stack.
  int32_t top;
  int32_t temporaries;
  int32_t spilled;
  int32_t deferred;
  // The packed device of the tensor that was last handed to JavaScript.
  int32_t device;
  // Where the frame of the callback that is being entered starts.
  int32_t callback_frame;
  // Lets JavaScript point at text that it wrote into a frame.
  SharedHeader* address;
  // The object that JavaScript is releasing. Reading it from operands would take twice as long.
  Object* released;
  // The handles that the collector has not been told of yet.
  Object* nursery[kNurserySize];
};

// Arguments follow the frame; `stream_count` stream cells follow its `cell_count` cells.
struct CallFrame {
  Object* function;
  uint16_t argument_count;
  uint16_t cell_count;
  // A callback has no streams. Its frame says here whether another thread made the call.
  uint16_t stream_count;
  // One of the runtime's own functions, which launches nothing on its arguments' memory.
  uint16_t is_passive;
  Any result;

  Any* arguments() { return &result + 1; }
};

enum StreamRole : int32_t {
  // Set as the device's current stream.
  kCurrentStream = 0,
  // Passed as an argument: only the memory pool needs to know.
  kArgumentStream = 1,
  // No scope names a stream, so the one that native code has set stays.
  kInheritedStream = 2,
};

// A call's first stream cell names the device to make current, and an asynchronous call's queue.
struct StreamCell {
  int32_t packed_device;
  StreamRole role;
  void* stream;

  Device device() const { return {packed_device >> 16, packed_device & 0xffff}; }
};

inline bool IsHost(Device device) {
  return device.type == kCpu || device.type == kCudaHost || device.type == kRocmHost ||
         device.type == kTpuHost;
}

// 0 for host memory, and for numbers that TVM-FFI's stream table could not index.
inline int32_t PackDevice(Device device) {
  bool indexable = device.type > 0 && device.type < 0x100 && device.id >= 0 && device.id <= 0xffff;
  return IsHost(device) || !indexable ? 0 : device.type << 16 | device.id;
}

}  // namespace ffi_gen

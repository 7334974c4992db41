#include "stream_scope.h"

namespace ffi_gen {
namespace {

int CudaOrdinalToEnter(const StreamCell& first) {
  Device device = first.device();
  bool exists = cuda::IsCudaMemory(device) && device.id < cuda::DeviceCount();
  return exists ? device.id : cuda::DeviceScope::kStay;
}

}  // namespace

[[gnu::hot]] StreamScope::StreamScope(StreamCell* cells, int count, bool on_main)
    : cells_(cells),
      count_(count),
      device_(CudaOrdinalToEnter(cells[0])),
      first_use_(cells[0].device(), cells[0].stream, on_main) {
  for (int i = 1; i < count; ++i) other_uses_.emplace_front(cells[i].device(), cells[i].stream);
  for (StreamCell* cell = cells; cell != cells + count; ++cell) {
    Device device = cell->device();
    if (cell->role != kArgumentStream) {
      tvm.EnvSetStream(device.type, device.id, cell->stream, &cell->stream);
    }
  }
}

[[gnu::hot]] StreamScope::~StreamScope() {
  for (StreamCell* cell = cells_ + count_; cell-- != cells_;) {
    Device device = cell->device();
    if (cell->role != kArgumentStream)
      tvm.EnvSetStream(device.type, device.id, cell->stream, nullptr);
  }
}

}  // namespace ffi_gen

#include "stream_scope.h"

#include "cuda/stream_use.h"

namespace ffi_gen {
namespace {

int CudaOrdinalToEnter(const StreamCell& first) {
  Device device = first.device();
  bool exists = cuda::IsCudaMemory(device) && device.id < cuda::DeviceCount();
  return exists ? device.id : cuda::DeviceScope::kStay;
}

}  // namespace

StreamScope::StreamScope(StreamCell* cells, int count)
    : cells_(cells),
      count_(count),
      first_use_(cuda::OpenUses()),
      device_(CudaOrdinalToEnter(cells[0])) {
  for (StreamCell* cell = cells; cell != cells + count; ++cell) {
    Device device = cell->device();
    if (cuda::IsCudaMemory(device)) cuda::BeginUse(device.id, cell->stream);
    if (cell->role != kArgumentStream) {
      tvm.EnvSetStream(device.type, device.id, cell->stream, &cell->stream);
    }
  }
}

StreamScope::~StreamScope() {
  for (StreamCell* cell = cells_ + count_; cell-- != cells_;) {
    Device device = cell->device();
    if (cell->role != kArgumentStream)
      tvm.EnvSetStream(device.type, device.id, cell->stream, nullptr);
  }
  cuda::EndUses(first_use_);
}

}  // namespace ffi_gen

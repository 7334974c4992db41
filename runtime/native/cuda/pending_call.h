// Program order for asynchronous calls, which reach their streams later and on other threads.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "../call/frame.h"
#include "regions.h"

namespace ffi_gen::cuda {

// Lives from the submission of a call until it has run.
class PendingCall {
 public:
  // On the submitting thread. Fixes the cells' streams as they are there. A passive call that has
  // tensors is a copy.
  PendingCall(const Any* args, int32_t count, std::vector<StreamCell>& cells, bool is_passive);
  PendingCall(const PendingCall&) = delete;
  ~PendingCall();

  // Calls that share a key must run one at a time, in order. No duplicates.
  const std::set<const void*>& keys() const { return keys_; }

 private:
  void Claim(Region& region, bool writes);

  // Each region, and whether the call may write to it.
  std::map<std::shared_ptr<Region>, bool> regions_;
  std::set<const void*> keys_;
  bool is_counted_ = false;
  bool is_announced_ = false;
};

}  // namespace ffi_gen::cuda

// Runs asynchronous calls on threads of our own. libuv's pool would not do: a long kernel would
// starve file system work there, and it keeps no order.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <set>
#include <utility>
#include <vector>

namespace ffi_gen {

// What only one job may use at a time: a packed device and its stream, or 0 and any address.
using Resource = std::pair<int32_t, const void*>;
// In the place of a device: the address is one of a cuda::PendingCall's keys.
constexpr int32_t kDeviceMemory = -1;

class Job {
 public:
  virtual ~Job() = default;

  // On a pool thread, while the job has all its resources.
  virtual void Run() = 0;
  // After the job has given up its resources, whether it ran or was cancelled.
  virtual void Complete(std::shared_ptr<Job> self) = 0;

  // Jobs that share a resource run one at a time, in the order of submission. No duplicates.
  std::vector<Resource> resources;
  // The objects among them that were found inside others, such as the elements of a List.
  std::set<const void*> nested;

 private:
  friend class Scheduler;
  using Queue = std::list<std::shared_ptr<Job>>;

  // Its place in the queue of each resource, and in the queue of jobs that wait for a thread.
  std::vector<Queue::iterator> places_;
  Queue::iterator ready_place_;
  // In how many queues another job is ahead.
  size_t blockers_ = 0;
  bool is_queued_ = true;
};

// Throws, and drops the job, if there is no thread to run it.
void SubmitJob(std::shared_ptr<Job> job);

// Completes a job without running it, unless it has started.
void CancelJob(Job& job);

// The job that this thread is running, or null.
Job* CurrentJob();

// The first and the last job that has or awaits the address. Null if there is none.
const Job* FirstHolder(const void* address);
std::shared_ptr<const Job> LastHolder(const void* address);

// Whether an asynchronous call, running or queued, may change the object at any moment.
inline bool IsHeld(const void* object) { return FirstHolder(object) != nullptr; }

}  // namespace ffi_gen

#include "scheduler.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>

#include "../os/crash_report.h"
#include "../tvm_ffi.h"

namespace ffi_gen {
namespace {

thread_local Job* current_job = nullptr;

size_t ThreadLimit() {
  constexpr size_t kDefault = 256;
  const char* text = std::getenv("FFI_GEN_MAX_THREADS");
  if (!text || !*text) return kDefault;
  char* end;
  const long limit = std::strtol(text, &end, 10);
  if (*end || limit < 1) {
    throw Failure{kRangeError, "FFI_GEN_MAX_THREADS must be a whole number of at least 1, got \"" +
                                   std::string(text) + "\"."};
  }
  return limit;
}

}  // namespace

class Scheduler {
 public:
  static Scheduler& Get() {
    static auto* scheduler = new Scheduler;
    return *scheduler;
  }

  void Submit(std::shared_ptr<Job> job) {
    std::unique_lock lock(mutex_);
    if (threads_ == 0) {
      limit_ = ThreadLimit();
      StartThread();
    }
    job->places_.reserve(job->resources.size());
    for (const Resource& resource : job->resources) {
      Job::Queue& queue = queues_[resource];
      job->blockers_ += !queue.empty();
      job->places_.push_back(queue.insert(queue.end(), job));
    }
    resource_count_ = queues_.size();
    if (job->blockers_ == 0) MakeReady(std::move(job));
    CallThreadAndUnlock(lock);
  }

  void Cancel(Job& job) {
    std::unique_lock lock(mutex_);
    if (!std::exchange(job.is_queued_, false)) return;
    std::shared_ptr<Job> owner = job.blockers_ == 0 ? *job.ready_place_ : *job.places_.front();
    if (job.blockers_ == 0) ready_.erase(job.ready_place_);
    LeaveQueues(job);
    CallThreadAndUnlock(lock);
    job.Complete(std::move(owner));
  }

  // Gives `pick` the address's queue, if it has one.
  template <typename Result, typename Pick>
  Result WithQueue(const void* address, Pick pick) {
    if (resource_count_ == 0) return nullptr;
    std::lock_guard lock(mutex_);
    auto found = queues_.find({0, address});
    return found == queues_.end() ? nullptr : pick(found->second);
  }

 private:
  void MakeReady(std::shared_ptr<Job> job) {
    Job& queued = *job;
    queued.ready_place_ = ready_.insert(ready_.end(), std::move(job));
  }

  void LeaveQueues(Job& job) {
    for (size_t i = 0; i < job.resources.size(); ++i) {
      auto entry = queues_.find(job.resources[i]);
      Job::Queue& queue = entry->second;
      const bool was_first = job.places_[i] == queue.begin();
      queue.erase(job.places_[i]);
      if (queue.empty()) {
        queues_.erase(entry);
      } else if (was_first && --queue.front()->blockers_ == 0) {
        MakeReady(queue.front());
      }
    }
    resource_count_ = queues_.size();
  }

  void StartThread() {
    std::thread([this] { Work(); }).detach();
    ++threads_;
    is_thread_coming_ = true;
  }

  // Only one thread is on its way at a time, and it calls the next. So a burst of short jobs is
  // over before the pool has grown much, while blocked jobs make it grow until one thread is free.
  void CallThreadAndUnlock(std::unique_lock<std::mutex>& lock) {
    const bool is_needed = !ready_.empty() && !is_thread_coming_;
    const bool wakes = is_needed && idle_ > 0;
    if (wakes) {
      is_thread_coming_ = has_wake_up_ = true;
    } else if (is_needed && threads_ < limit_) {
      try {
        StartThread();
      } catch (const std::system_error&) {
        // The system's own limit. The job waits for one of the threads that exist.
      }
    }
    lock.unlock();
    if (wakes) wake_.notify_one();
  }

  // False if the thread is surplus, and should end.
  bool AwaitWakeUp(std::unique_lock<std::mutex>& lock) {
    constexpr std::chrono::seconds kSurplusLifetime{1};
    static const size_t kept_threads = std::max(1u, std::thread::hardware_concurrency());
    auto is_woken = [&] { return has_wake_up_; };
    ++idle_;
    // Without a timeout where possible, so that an idle thread does not hide a deadlock.
    if (threads_ > kept_threads) wake_.wait_for(lock, kSurplusLifetime, is_woken);
    if (threads_ <= kept_threads) wake_.wait(lock, is_woken);
    --idle_;
    return std::exchange(has_wake_up_, false);
  }

  void Work() {
    os::PrepareThreadForCrashReport();
    std::unique_lock lock(mutex_);
    do {
      is_thread_coming_ = false;
      while (!ready_.empty()) RunNext(lock);
    } while (AwaitWakeUp(lock));
    --threads_;
  }

  void RunNext(std::unique_lock<std::mutex>& lock) {
    std::shared_ptr<Job> owner = std::move(ready_.front());
    Job& job = *owner;
    ready_.pop_front();
    job.is_queued_ = false;
    CallThreadAndUnlock(lock);
    current_job = &job;
    job.Run();
    current_job = nullptr;
    if (!job.resources.empty()) {
      std::lock_guard relock(mutex_);
      LeaveQueues(job);
    }
    job.Complete(std::move(owner));
    lock.lock();
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::map<Resource, Job::Queue> queues_;
  // Readable without the lock.
  std::atomic<size_t> resource_count_{0};
  Job::Queue ready_;
  size_t limit_ = 0;
  size_t threads_ = 0;
  size_t idle_ = 0;
  bool is_thread_coming_ = false;
  bool has_wake_up_ = false;
};

void SubmitJob(std::shared_ptr<Job> job) { Scheduler::Get().Submit(std::move(job)); }

void CancelJob(Job& job) { Scheduler::Get().Cancel(job); }

Job* CurrentJob() { return current_job; }

const Job* FirstHolder(const void* address) {
  return Scheduler::Get().WithQueue<const Job*>(address,
                                                [](auto& queue) { return queue.front().get(); });
}

std::shared_ptr<const Job> LastHolder(const void* address) {
  return Scheduler::Get().WithQueue<std::shared_ptr<const Job>>(
      address, [](auto& queue) { return queue.back(); });
}

}  // namespace ffi_gen

#include "thread_pool.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

namespace ffi_gen {
namespace {

thread_local bool is_pool_thread = false;

class ThreadPool {
 public:
  void Submit(Lane lane, std::function<void()> job) {
    std::lock_guard lock(mutex_);
    Queue& queue = queues_[lane];
    if (queue.runners < Width(lane)) {
      // First, as it can throw: the job is then refused whole.
      if (idle_ <= unserved_.size()) std::thread([this] { Work(); }).detach();
      ++queue.runners;
      unserved_.push_back(lane);
      wake_.notify_one();
    }
    queue.jobs.push_back(std::move(job));
  }

 private:
  struct Queue {
    std::deque<std::function<void()>> jobs;
    unsigned runners = 0;
  };

  static unsigned Width(Lane lane) {
    static const unsigned host_width = std::max(4u, std::thread::hardware_concurrency());
    return lane.first == 0 ? host_width : 1;
  }

  void Work() {
    constexpr std::chrono::seconds kIdleLifetime{10};
    is_pool_thread = true;
    std::unique_lock lock(mutex_);
    for (;;) {
      ++idle_;
      bool has_work = wake_.wait_for(lock, kIdleLifetime, [&] { return !unserved_.empty(); });
      --idle_;
      if (!has_work) return;
      Lane lane = unserved_.front();
      unserved_.pop_front();
      Drain(lane, lock);
    }
  }

  void Drain(Lane lane, std::unique_lock<std::mutex>& lock) {
    Queue& queue = queues_[lane];
    while (!queue.jobs.empty()) {
      std::function<void()> job = std::move(queue.jobs.front());
      queue.jobs.pop_front();
      lock.unlock();
      job();
      job = nullptr;
      lock.lock();
    }
    if (--queue.runners == 0) queues_.erase(lane);
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::map<Lane, Queue> queues_;
  std::deque<Lane> unserved_;
  size_t idle_ = 0;
};

}  // namespace

void RunInLane(Lane lane, std::function<void()> job) {
  static auto* pool = new ThreadPool;
  pool->Submit(lane, std::move(job));
}

bool IsPoolThread() { return is_pool_thread; }

}  // namespace ffi_gen

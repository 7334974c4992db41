#include "deadlock.h"

#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace ffi_gen {
namespace {

struct KnownThreads {
  std::set<os::ThreadId> of_host;
  // Each thread that waits for a callback, and the JavaScript thread that has to run it.
  std::map<os::ThreadId, os::ThreadId> waiting;
};

std::mutex known_threads_mutex;

KnownThreads& Known() {
  static auto* known = [] {
    const std::vector<os::ThreadId> threads = os::ListThreads();
    return new KnownThreads{{threads.begin(), threads.end()}, {}};
  }();
  return *known;
}

}  // namespace

void NoteJavaScriptThread() {
  std::lock_guard lock(known_threads_mutex);
  Known().of_host.erase(os::CurrentThreadId());
}

CallbackWait::CallbackWait(os::ThreadId js_thread) : js_thread_(js_thread) {
  std::lock_guard lock(known_threads_mutex);
  Known().waiting[self_] = js_thread;
}

CallbackWait::~CallbackWait() {
  std::lock_guard lock(known_threads_mutex);
  Known().waiting.erase(self_);
}

CallbackWait::Verdict CallbackWait::Check() {
  std::chrono::nanoseconds cpu_time{};
  const Verdict verdict = Inspect(cpu_time);
  const bool is_repeated = verdict == last_verdict_ && cpu_time == last_cpu_time_;
  last_verdict_ = verdict;
  last_cpu_time_ = cpu_time;
  return is_repeated ? verdict : kLive;
}

CallbackWait::Verdict CallbackWait::Inspect(std::chrono::nanoseconds& cpu_time) const {
  std::unique_lock lock(known_threads_mutex);
  const KnownThreads known = Known();
  lock.unlock();

  // Follow who waits for whom, as far as that is known.
  std::set<os::ThreadId> followed;
  for (os::ThreadId thread = js_thread_; thread != 0;) {
    if (thread == self_) return kAwaitsThisThread;
    // A cycle without this thread is for one of its members to break.
    if (!followed.insert(thread).second) return kLive;
    if (auto found = known.waiting.find(thread); found != known.waiting.end()) {
      thread = found->second;
      continue;
    }
    const std::optional<os::ThreadWait> wait = os::WaitOf(thread);
    if (!wait) return thread == js_thread_ ? kUnknown : kLive;
    if (!wait->is_indefinite) return kLive;
    cpu_time += wait->cpu_time;
    thread = wait->awaited;
  }

  // Any thread can signal a condition variable or a future, so all of them must be stuck.
  for (os::ThreadId thread : os::ListThreads()) {
    auto found = known.waiting.find(thread);
    if (found != known.waiting.end() && found->second == js_thread_) continue;
    if (known.of_host.count(thread)) continue;
    const std::optional<os::ThreadWait> wait = os::WaitOf(thread);
    if (!wait || !wait->is_indefinite) return kLive;
    cpu_time += wait->cpu_time;
  }
  return kAwaitsSomeCallback;
}

}  // namespace ffi_gen

#include "context.h"

#include <algorithm>

#include "../library/exit.h"
#include "../os/crash_report.h"
#include "../os/threads.h"
#include "../tensor/tensor.h"
#include "release.h"

namespace ffi_gen {

void Context::Attach(napi_env env, napi_value shared_buffer, bool is_main, bool has_v8) {
  auto context = std::make_unique<Context>();
  context->env = env;
  context->has_v8 = has_v8;
  napi_get_arraybuffer_info(env, shared_buffer, reinterpret_cast<void**>(&context->header),
                            nullptr);
  context->header->address = context->header;
  // Never deleted: the buffer has to outlast the last call.
  napi_ref keep_buffer;
  napi_create_reference(env, shared_buffer, 1, &keep_buffer);
  context->thread = JsThread::Attach(env, is_main);
  os::PrepareThreadForCrashReport();
  of_this_thread_ = context.get();
  context->memory_.ReadGrowth();
  if (is_main) {
    main_ = context.get();
    main_env_ = env;
  }
  napi_add_env_cleanup_hook(
      env, [](void* self) { static_cast<Context*>(self)->Close(); }, context.get());
  napi_set_instance_data(
      env, context.release(),
      [](napi_env, void* self, void*) { delete static_cast<Context*>(self); }, nullptr);
}

Any Context::KeepTemporary(Value value) {
  Any view = *value;
  if (view.tag >= kObject) {
    temporaries.push_back(std::move(value));
    header->temporaries = temporaries.size();
  }
  return view;
}

void Context::Unwind(size_t temporary_mark, size_t spill_mark) {
  JsThread::Busy busy(*thread);
  running = nullptr;
  spilled.resize(header->spilled = std::min(spill_mark, spilled.size()));
  while (temporaries.size() > temporary_mark) {
    Value last = PopTemporary();
    // Looking into a Map is slow, and a temporary one has just been read or written whole.
    if (last->tag != kMap) ReleaseValue(std::move(last));
  }
  if (header->deferred) ReleaseDeferred(header->top);
}

bool Context::IsInUse(Object* object, int32_t limit) {
  // A tensor that a callback borrowed is passed on as the address of its cell.
  auto is_it = [&](Object* address) { return address == object || address == object + 1; };
  return std::any_of(&At<Object*>(kStackStart), &At<Object*>(limit), is_it) ||
         std::any_of(spilled.begin(), spilled.end(),
                     [&](const Any& cell) { return cell.object == object; });
}

// Nothing orders these reads after the other thread's writes, but those are long past.
[[gnu::no_sanitize("thread")]] bool Context::IsArgument(Object* object) const {
  Object* const* slots = reinterpret_cast<Object* const*>(header);
  for (int32_t word = kStackStart; word < header->top; word += 2) {
    if (slots[word / 2] == object) return true;
  }
  return false;
}

void Context::Release(Object* object) {
  if (IsInUse(object, header->top)) {
    deferred_.push_back(object);
    header->deferred = deferred_.size();
    return;
  }
  JsThread::Busy busy(*thread);
  running = nullptr;
  ReleaseValue(Value::Adopt(object));
}

void Context::ReleaseDeferred(int32_t limit) {
  borrowing_arrays.HoldElements();
  auto unused = std::partition(deferred_.begin(), deferred_.end(),
                               [&](Object* object) { return IsInUse(object, limit); });
  std::vector<Object*> released(unused, deferred_.end());
  deferred_.erase(unused, deferred_.end());
  header->deferred = deferred_.size();
  for (Object* object : released) ReleaseValue(Value::Adopt(object));
}

// The collector cannot see native memory, and would be in no hurry to free a small wrapper. Only a
// tensor tells its size, and a view may keep far more than that. So an object is charged with the
// process's growth since the last reading. The charge may be another object's, but the sum is
// right, and that starts a collection.
int64_t Context::ExternalBytes(Object* object) {
  constexpr int64_t kTypicalObjectBytes = 128;
  // A reading walks the heap's free lists, so readings get at most a fiftieth of the time.
  constexpr int kPauseFactor = 50;
  const int64_t least = object->type_index == kTensor ? OwnedBytes(object) : 0;
  const auto start = std::chrono::steady_clock::now();
  if (start < next_reading_) return kTypicalObjectBytes + least;
  const os::ThreadCpuClock clock;
  const std::chrono::nanoseconds before = clock.Now();
  const int64_t growth = memory_.ReadGrowth();
  next_reading_ = start + kPauseFactor * (clock.Now() - before);
  return kTypicalObjectBytes + std::max(least, growth);
}

void Context::Track(napi_value handle, Object* object) {
  auto* tracked = new Tracked{this, object, ExternalBytes(object), nullptr};
  napi_finalize collect = [](napi_env env, void* data, void*) {
    std::unique_ptr<Tracked> tracked(static_cast<Tracked*>(data));
    napi_delete_reference(env, tracked->handle);
    if (tracked->context) tracked->context->Forget(tracked.get());
  };
  if (napi_wrap(env, handle, tracked, collect, nullptr, &tracked->handle) != napi_ok) {
    delete tracked;
    throw Failure{"Error", "Cannot attach a finalizer to a native handle."};
  }
  tracked_.insert(tracked);
  unswept_bytes_ += tracked->external_bytes;
  int64_t total;
  napi_adjust_external_memory(env, tracked->external_bytes, &total);
}

void Context::Untrack(napi_value handle) {
  void* data;
  if (napi_remove_wrap(env, handle, &data) != napi_ok) return;
  std::unique_ptr<Tracked> tracked(static_cast<Tracked*>(data));
  napi_delete_reference(env, tracked->handle);
  Forget(tracked.get());
}

void Context::ReleaseCollected() {
  constexpr int64_t kBytesBetweenSweeps = 32 << 20;
  if (unswept_bytes_ < kBytesBetweenSweeps) return;
  unswept_bytes_ = 0;
  // Listed first, since a destructor can call back into JavaScript.
  std::vector<Tracked*> collected;
  for (Tracked* tracked : tracked_) {
    napi_value handle = nullptr;
    napi_get_reference_value(env, tracked->handle, &handle);
    if (!handle) collected.push_back(tracked);
  }
  for (Tracked* tracked : collected) {
    if (tracked->context) Forget(tracked);
  }
}

void Context::Forget(Tracked* tracked) {
  tracked->context = nullptr;
  tracked_.erase(tracked);
  int64_t total;
  napi_adjust_external_memory(env, -tracked->external_bytes, &total);
  Release(tracked->object);
}

// A worker gives back all that it held. The main thread leaves that to the operating system.
void Context::Close() {
  if (thread->is_main()) main_env_ = nullptr;
  if (of_this_thread_ == this) of_this_thread_ = nullptr;
  thread->Close();
  GuardExit(thread->is_main());
  std::vector<Object*> held = std::move(deferred_);
  for (Tracked* tracked : tracked_) {
    tracked->context = nullptr;
    held.push_back(tracked->object);
  }
  if (thread->is_main()) return;
  for (Object* object : header->nursery) {
    if (object) held.push_back(object);
  }
  for (Object* object : held) ReleaseValue(Value::Adopt(object));
  temporaries.clear();
}

}  // namespace ffi_gen

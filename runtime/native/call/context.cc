#include "context.h"

#include <algorithm>

#include "../library/exit.h"
#include "../tensor/tensor.h"

namespace ffi_gen {
namespace {

// The collector cannot see native memory, and would be in no hurry to free a small wrapper.
int64_t ExternalBytes(Object* object) {
  constexpr int64_t kTypicalObjectBytes = 128;
  return kTypicalObjectBytes + (object->type_index == kTensor ? OwnedBytes(object) : 0);
}

}  // namespace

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
  spilled.resize(header->spilled = std::min(spill_mark, spilled.size()));
  // A destructor can call back into JavaScript, so the lists are whole before each one runs.
  while (temporaries.size() > temporary_mark) {
    Value last = std::move(temporaries.back());
    temporaries.pop_back();
    header->temporaries = temporaries.size();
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

void Context::Release(Object* object) {
  if (IsInUse(object, header->top)) {
    deferred_.push_back(object);
    header->deferred = deferred_.size();
    return;
  }
  JsThread::Busy busy(*thread);
  tvm.ObjectDecRef(object);
}

void Context::ReleaseDeferred(int32_t limit) {
  auto unused = std::partition(deferred_.begin(), deferred_.end(),
                               [&](Object* object) { return IsInUse(object, limit); });
  std::vector<Object*> released(unused, deferred_.end());
  deferred_.erase(unused, deferred_.end());
  header->deferred = deferred_.size();
  for (Object* object : released) tvm.ObjectDecRef(object);
}

void Context::Track(napi_value handle, Object* object) {
  auto* tracked = new Tracked{this, object, ExternalBytes(object)};
  napi_finalize collect = [](napi_env, void* data, void*) {
    std::unique_ptr<Tracked> tracked(static_cast<Tracked*>(data));
    if (tracked->context) tracked->context->Forget(tracked.get());
  };
  if (napi_wrap(env, handle, tracked, collect, nullptr, nullptr) != napi_ok) {
    delete tracked;
    throw Failure{"Error", "Cannot attach a finalizer to a native handle."};
  }
  tracked_.insert(tracked);
  int64_t total;
  napi_adjust_external_memory(env, tracked->external_bytes, &total);
}

void Context::Untrack(napi_value handle) {
  void* data;
  if (napi_remove_wrap(env, handle, &data) != napi_ok) return;
  std::unique_ptr<Tracked> tracked(static_cast<Tracked*>(data));
  Forget(tracked.get());
}

void Context::Forget(Tracked* tracked) {
  tracked_.erase(tracked);
  int64_t total;
  napi_adjust_external_memory(env, -tracked->external_bytes, &total);
  Release(tracked->object);
}

// A worker gives back all that it held. The main thread leaves that to the operating system.
void Context::Close() {
  if (thread->is_main()) main_env_ = nullptr;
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
  for (Object* object : held) tvm.ObjectDecRef(object);
  temporaries.clear();
}

}  // namespace ffi_gen

// The descriptors of fixtures/tools.inc, written out so that these tests need no generator.
import { defineSdk, t } from "@ffi-gen/runtime/v1";

const { tensor, pointer, float64: value, int32, function: callback } = t;

const FUNCTIONS = {
  stall_for: [{ milliseconds: value }],
  stall_until: [{ gate: pointer }],
  fill: [{ tensor, value }],
  fill_on: [{ tensor, value, stream: t.stream }],
  fill_address: [{ address: pointer, length: int32, value }],
  fill_scratch: [{ length: int32, value }, pointer],
  fill_nested: [{ groups: t.map(t.string, t.array(tensor)), value }],
  fill_slowly_on_default: [{ tensor, value }],
  filled: [{ length: int32, value }, tensor],
  filled_in_own_memory: [{ length: int32, value }, tensor],
  push_filled: [{ list: t.list(tensor), value }],
  pass_filled: [{ callback, value }],
  fill_after: [{ tensor, callback, value }],
  hold: [{ tensor }, t.any],
  fill_held: [{ holder: t.any, value }],
  own: [{ holder: t.any }, t.any],
  fill_owned: [{ owner: t.any, value }],
  mix: [{ target: tensor, source: tensor }],
  mix_on_default: [{ target: tensor, source: tensor }],
  first_on_host: [{ tensor }, value],
  allocate: [{ bytes: t.int64 }, tensor],
  allocation_error: [{ bytes: t.int64 }, t.string],
  append_later: [{ number: tensor, digit: value, milliseconds: int32 }],
  call_with: [{ tensor, callback }],
  create_stream: [{}, pointer],
  destroy_stream: [{ handle: pointer }],
  synchronize_device: [{}],
  capture: [{ body: callback }, pointer],
  launch_graph: [{ graph: pointer }],
  destroy_graph: [{ graph: pointer }],
  export_dlpack: [{ length: int32, value }, pointer],
  live_exports: [{}, int32],
  consume_dlpack: [{ address: pointer }, t.array(value)],
  // On a real GPU only.
  load_kernels: [{}],
  describe_device: [{}, t.array(t.any)],
  is_pinned: [{ tensor }, t.bool],
  // With the mock driver only.
  recorded_events: [{}, t.int64Number],
  fail_queries: [{ status: int32 }],
};

export function bindTools(path) {
  const library = defineSdk({ runtime: "0.1.0" }).library("tools", [path]);
  const tools = Object.fromEntries(
    Object.entries(FUNCTIONS).map(([name, [parameters, result = t.void]]) => [
      name,
      library.global(`tools.${name}`, () => t.fn(parameters, result)),
    ]),
  );
  // Opens the library, which must come before the runtime looks for a driver.
  tools.live_exports();
  return tools;
}

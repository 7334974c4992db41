// What the GPU tests share. test/runtime/mock-gpu.test.ts runs most of them without a GPU too.
import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { cuda, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { afterEach, beforeAll, beforeEach, describe, it } from "vitest";
import { compileFixture } from "../support/compile.js";
import { buildSample } from "./libraries.js";
import { bindTools } from "./tools.js";

/** The functions of fixtures/tools.inc, and their library. Set before a GPU suite's tests run. */
export let tools, toolsLibrary;
export let isMock = false;

const gates = [];
const fixture = (name) => join(import.meta.dirname, "fixtures", name);

/** Call it before anything uses CUDA. */
export function useMockDriver() {
  const flags = [
    "-Wl,-soname,libcuda.so.1",
    ...(process.env.FFI_GEN_SANITIZER_FLAGS?.split(" ") ?? []),
  ];
  tools = bindTools((toolsLibrary = compileFixture(fixture("mock-tools.cc"), { flags })));
  isMock = true;
}

/** A suite that is reported as skipped when there is no GPU. */
export function describeGpu(name, body) {
  describe.skipIf(!cuda.isAvailable())(name, () => {
    beforeAll(() => {
      // The library checks CUDA as it loads, which must work once CUDA is in use.
      zeros().dispose();
      tools ??= bindTools((toolsLibrary = compileFixture(fixture("tools.cu"))));
      if (!isMock) tools.load_kernels();
    });
    // An earlier test's dropped tensors must not be freed while this one counts memory.
    beforeEach(async () => {
      await setImmediate();
      globalThis.gc();
      await setTimeout(1);
    });
    afterEach(() => {
      for (const open of gates) open();
      tools.synchronize_device();
      gates.length = 0;
    });
    body();
  });
}

/** Points a sample's SDK in generated/ at a build that has its kernels. */
export async function loadSample(sample) {
  const { load } = await import(`../../generated/${sample}/index.ts`);
  load((await buildSample(sample)).library);
}

/** A test of what the mock driver does not model. */
export function itOnHardware(name, body) {
  if (!isMock) it(name, body);
}

/** Holds up all later work on a stream, until the function that this returns is called. */
export function stall(stream = Stream.default()) {
  const gate = Tensor.zeros([1], "int32", "cuda_host");
  const flag = gate.asTypedArray();
  withStream(stream, () => tools.stall_until(gate.data));
  const open = () => void (flag[0] = 1);
  gates.push(open);
  return open;
}

/** A non-blocking stream that the runtime did not make. */
export function foreignStream() {
  const handle = tools.create_stream();
  return { handle, __cuda_stream__: () => [0, handle] };
}

export const unorderedStream = () => new Stream("cuda", { ordered: false });

export const zeros = (length = 4, device = "cuda") => Tensor.zeros([length], "float32", device);

/** The distinct values in a tensor. */
export const valuesOf = (tensor) => [...new Set(tensor.toTypedArray())];

/** The distinct values in a device tensor right now, whatever work on it is queued. */
export function peek(tensor) {
  using stream = unorderedStream();
  const { data, shape, dtype, device } = tensor;
  return withStream(stream, () => valuesOf(Tensor.fromPointer({ data, shape, dtype, device })));
}

// What the GPU tests share.
import { cuda, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { afterEach, beforeAll, describe } from "vitest";
import { buildSample, buildTools } from "./libraries.js";

/** The functions of fixtures/tools.cu, and their SDK's entry. Set before a GPU suite's tests run. */
export let tools, toolsEntry;

const gates = [];

/** A suite that is reported as skipped when there is no GPU. */
export function describeGpu(name, body) {
  describe.skipIf(!cuda.isAvailable())(name, () => {
    beforeAll(async () => {
      toolsEntry ??= (await buildTools()).entry;
      ({ tools } = await import(toolsEntry));
    });
    afterEach(() => {
      for (const open of gates.splice(0)) open();
      tools.synchronize_device();
    });
    body();
  });
}

/** Points a sample's SDK in generated/ at a build that has its kernels. */
export async function loadSample(sample) {
  const { load } = await import(`../../generated/${sample}/index.ts`);
  load((await buildSample(sample)).library);
}

/** Holds up all later work on a stream, until the function that this returns is called. */
export function stall(stream = Stream.default()) {
  const gate = Tensor.zeros([1], "int32", "cuda_host");
  const flag = gate.toTypedArray();
  withStream(stream, () => tools.stall_until(gate.data));
  const open = () => void (flag[0] = 1);
  gates.push(open);
  return open;
}

/** A stream that the runtime did not make. */
export function foreignStream() {
  const handle = tools.create_stream();
  return { handle, __cuda_stream__: () => [0, handle] };
}

export const zeros = (length = 4, device = "cuda") => Tensor.zeros([length], "float32", device);

/** The distinct values in a tensor. */
export const valuesOf = (tensor) => [...new Set(tensor.toTypedArray())];

/** For a look at memory that does not wait for the default stream. */
export function onIdleStream(body) {
  using stream = new Stream();
  return withStream(stream, body);
}

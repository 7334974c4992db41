import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { liveNativeObjects, Tensor } from "@ffi-gen/runtime";
import { compileFixture } from "../support/compile.js";
import { bindProbe } from "./fixtures/bind-probe.mjs";

export const fixture = (name) => join(import.meta.dirname, "fixtures", name);
export const probeLibrary = compileFixture(fixture("probe.cc"), {
  flags: process.env.FFI_GEN_SANITIZER_FLAGS?.split(" "),
});
export const probe = bindProbe(probeLibrary);

export const floats = (...values) => Tensor.from(new Float32Array(values));
export const on = (device) =>
  Tensor.fromPointer({ data: 0x1000n, shape: [4], dtype: "float32", device });

/** Lets the collector and the finalizers run, and counts what is left. */
export async function liveAfterCollecting() {
  for (let round = 0; round < 4; round++) {
    await setImmediate();
    globalThis.gc();
    await setTimeout(1);
  }
  return liveNativeObjects();
}

export function thrownBy(action) {
  try {
    action();
  } catch (thrown) {
    return thrown;
  }
  throw new Error("Nothing was thrown");
}

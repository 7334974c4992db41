import { createRequire } from "node:module";
import * as runtime from "@ffi-gen/runtime";
import * as v1 from "@ffi-gen/runtime/v1";
import { expect, test } from "vitest";

const { Tensor, withSignal } = runtime;

test("import and require give the same values, under their own names", () => {
  const require = createRequire(import.meta.url);
  expect(require("@ffi-gen/runtime")).toEqual({ ...runtime });
  expect(require("@ffi-gen/runtime/v1")).toEqual({ ...v1 });
  for (const [name, value] of Object.entries(v1)) {
    if (typeof value === "function") expect(value.name).toBe(name);
  }
  expect(Object.keys(v1)).not.toContain("reflection");
});

test("a stack trace shows the runtime's functions under their own names", () => {
  expect.assertions(1);
  try {
    withSignal(5 as never, () => undefined);
  } catch (error) {
    expect((error as Error).stack).toMatch(/at checking \(.*\n +at withSignal \(/);
  }
});

test("an error names the method that was called", () => {
  const tensor = Tensor.zeros([2], "float32");
  expect(() => Tensor.zeros("x" as never, "float32")).toThrow(/^Tensor\.zeros: parameter shape/);
  expect(() => Tensor.empty([1], "real" as never)).toThrow(/^Tensor\.empty: parameter dtype/);
  expect(() => tensor.to("gpu" as never)).toThrow(/^Tensor\.to: parameter device/);
  expect(() => tensor.copyFrom(5 as never)).toThrow(/^Tensor\.copyFrom: parameter source/);
});

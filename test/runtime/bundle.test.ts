import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import * as runtime from "@ffi-gen/runtime";
import * as v1 from "@ffi-gen/runtime/v1";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "../support/paths.js";

test("the JavaScript that a program and its SDK load stays under 50 KB", () => {
  const sizes = ["bundle.js", "index.mjs", "v1.js"].map(
    (name) => statSync(join(PROJECT_ROOT, "runtime/dist", name)).size,
  );
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(50_000);
});

test("import and require give the same values, under their own names", () => {
  const require = createRequire(import.meta.url);
  expect(require("@ffi-gen/runtime")).toEqual({ ...runtime });
  expect(require("@ffi-gen/runtime/v1")).toEqual({ ...v1 });
  expect([runtime.Tensor.name, runtime.withStream.name]).toEqual(["Tensor", "withStream"]);
  expect(Object.keys(v1)).not.toContain("builtins");
});

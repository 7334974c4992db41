import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import * as runtime from "@ffi-gen/runtime";
import * as v1 from "@ffi-gen/runtime/v1";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "../support/paths.js";

test("the runtime's JavaScript stays under 50 KB", () => {
  expect(statSync(join(PROJECT_ROOT, "runtime/dist/bundle.js")).size).toBeLessThan(50_000);
});

test("import and require give the same values, under their own names", () => {
  const require = createRequire(import.meta.url);
  expect(require("@ffi-gen/runtime")).toEqual({ ...runtime });
  expect(require("@ffi-gen/runtime/v1")).toEqual({ ...v1 });
  expect([runtime.Tensor.name, runtime.withStream.name]).toEqual(["Tensor", "withStream"]);
  expect(Object.keys(v1)).not.toContain("builtins");
});

test("an uncaught error shows its message, and not the minified line that threw it", () => {
  const program = 'require("@ffi-gen/runtime").Tensor.from(5)';
  const { stderr } = spawnSync(process.execPath, ["-e", program], {
    cwd: PROJECT_ROOT,
    encoding: "utf8",
  });
  expect(stderr.trim()).toMatch(/^TypeError: Tensor.from: parameter data must be/);
});

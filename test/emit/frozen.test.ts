// fixtures/frozen-0.1.0 is an SDK as ffi-gen 0.1.0 emitted it. Users have such SDKs, so every later
// runtime must run it, and it must never be regenerated.
import { join } from "node:path";
import { expect, test } from "vitest";
import { compilerErrors } from "./compiler.js";
import * as sdk from "./fixtures/frozen-0.1.0/index.js";
import { testZoo } from "./zoo-behaviour.js";
import { zooLibrary } from "./zoo.js";

sdk.load(zooLibrary());
testZoo(sdk);

test("the SDK compiles against today's runtime", () => {
  const folder = join(import.meta.dirname, "fixtures/frozen-0.1.0");
  expect(compilerErrors(folder, ["index.ts"])).toEqual([]);
});

// fixtures/frozen-* hold SDKs as a release emitted them. Users have such SDKs, so every later
// runtime must run them, and they must never be regenerated. A lazy one has the form of a large SDK.
import { basename, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { compilerErrors } from "./compiler.js";
import { testZoo } from "./zoo-behaviour.js";
import { zooLibrary } from "./zoo.js";

describe.each(["0.1.0/index.ts", "0.1.0-lazy/bindings.ts"])("%s", async (entry) => {
  const path = join(import.meta.dirname, `fixtures/frozen-${entry}`);
  const sdk = await import(path);
  sdk.load(zooLibrary());
  testZoo(sdk);

  test("it compiles against today's runtime", () => {
    expect(compilerErrors(dirname(path), [basename(path)])).toEqual([]);
  });
});

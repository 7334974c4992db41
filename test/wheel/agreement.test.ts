import { expect, test } from "vitest";
import { checkTvmFfi } from "../../scripts/corpus/tvm-ffi.js";

test("all of apache-tvm-ffi is bound, and agrees with its two libraries", async () => {
  const { counts, misses } = await checkTvmFfi();
  expect(misses).toEqual([]);
  for (const { registered, found, typed, untyped } of counts) {
    expect(registered).toBeGreaterThan(0);
    expect([found, typed + untyped]).toEqual([registered, registered]);
  }
  expect(counts).toHaveLength(4);
});

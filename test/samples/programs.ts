import { format } from "node:util";
import { expect, vi } from "vitest";

/** The lines that each sample's program prints, on any device. */
export const PRINTED = {
  axpy: ["2 * [1, 2, 3, 4] + [10, 20, 30, 40] = [12, 24, 36, 48]"],
  rmsnorm: ["float32", "float16", "bfloat16"].map((dtype) =>
    expect.stringMatching(`dtype=${dtype}.*0\\.36\\d*, 0\\.73`),
  ),
  attention: [
    "32 tokens in 1 partition(s): [0.5, 0.5, 0.5, 0.5]",
    "1024 tokens in 4 partition(s): [31.5, 31.5, 31.5, 31.5]",
  ],
  adam: ["weights after 5 steps: [0.500, 2.500, 3.000]"],
  probe: [
    "outside a scope: stream 0",
    "inside withStream: our stream",
    "on another thread: our stream",
    "after an await: our stream",
    "as a parameter: our stream",
  ],
};

export async function printedBy(sample, device) {
  const lines = [];
  const log = vi.spyOn(console, "log").mockImplementation((...args) => lines.push(format(...args)));
  try {
    await (await import(`../../cuda-samples/${sample}/main.ts`)).main(device);
  } finally {
    log.mockRestore();
  }
  return lines;
}

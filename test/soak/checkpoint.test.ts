import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryProject } from "../support/folders.js";
import { runOrThrow } from "../support/processes.js";

const GIB = 2 ** 30;

test("a 5 GiB checkpoint loads with no second copy, even a tensor beyond 2^32 elements", async () => {
  const cwd = temporaryProject({
    "main.js": `import { readSafetensors } from "@ffi-gen/runtime/io";
      const tensors = await readSafetensors("model.safetensors");
      const last = [...tensors.values()].map((tensor) => tensor.slice(0, -1).toTypedArray()[0]);
      console.log(JSON.stringify({ last, peak: process.resourceUsage().maxRSS * 1024 }));`,
  });
  const header = JSON.stringify({
    large: { dtype: "U8", shape: [4.5 * GIB], data_offsets: [0, 4.5 * GIB] },
    small: { dtype: "U8", shape: [0.5 * GIB], data_offsets: [4.5 * GIB, 5 * GIB] },
  });
  // Sparse, so it takes no room on disk.
  const file = openSync(join(cwd, "model.safetensors"), "w");
  writeSync(file, new BigUint64Array([BigInt(header.length)]));
  writeSync(file, header);
  writeSync(file, "\x07", 8 + header.length + 4.5 * GIB - 1);
  writeSync(file, "\x09", 8 + header.length + 5 * GIB - 1);
  closeSync(file);
  const { last, peak } = JSON.parse(await runOrThrow(process.execPath, ["main.js"], { cwd }));
  expect(last).toEqual([7, 9]);
  expect(peak).toBeLessThan(5.25 * GIB);
});

import { join } from "node:path";
import { expect, test } from "vitest";
import { readSources } from "../../generator/frontend/cpp/parse/index.js";
import { temporaryFolder } from "../support/folders.js";

const SOURCE = `
#include <cooperative_groups.h>
#include <cuda.h>

struct Maps { alignas(8) CUtensorMap map; };
__device__ void Wait(cooperative_groups::cluster_group& cluster);

extern "C" int __tvm_ffi_run(void*, const struct TVMFFIAny*, int, struct TVMFFIAny*) { return 0; }
`;

test("thread block clusters and a weaker alignas are read, as nvcc reads them", async () => {
  const file = join(temporaryFolder({ "clusters.cu": SOURCE }), "clusters.cu");
  const options = { includeDirectories: [], defines: [], flags: [] };
  const { bindings, diagnostics } = await readSources([file], options);
  expect(diagnostics).toEqual([]);
  expect(bindings.functions.map(({ name }) => name)).toEqual(["run"]);
});

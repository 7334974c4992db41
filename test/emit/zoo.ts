import { existsSync } from "node:fs";
import { join } from "node:path";
import { readSources } from "../../generator/frontend/cpp/parse/index.js";
import { compileFixture } from "../support/compile.js";
import { PROJECT_ROOT, tvmFfiRoot } from "../support/paths.js";
import { modelOf } from "./models.js";

export const ZOO_SOURCE = join(import.meta.dirname, "fixtures/zoo.cc");

/** Whether zoo.cc has its reflected enum and its keyword field under this TVM-FFI. */
export const ZOO_RECENT = existsSync(join(tvmFfiRoot(), "include/tvm/ffi/enum.h"));

export function zooLibrary() {
  return compileFixture(ZOO_SOURCE);
}

export async function zooModel() {
  const cacheDirectory = join(PROJECT_ROOT, "build/fixtures/cache");
  const options = { includeDirectories: [], defines: [], flags: [], cacheDirectory };
  const { bindings, diagnostics } = await readSources([ZOO_SOURCE], options);
  if (diagnostics.length > 0) throw new Error(JSON.stringify(diagnostics, null, 2));
  return modelOf({ zoo: bindings });
}

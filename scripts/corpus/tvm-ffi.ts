import { join } from "node:path";
import { globSync } from "tinyglobby";
import { verifyLibrary } from "../../generator/frontend/binary/index.js";
import { readSources, type ReadOptions } from "../../generator/frontend/cpp/parse/index.js";
import { findTvmFfi } from "../../generator/toolchain/index.js";
import {
  countComparisons,
  describeComparisons,
  describeErrors,
  isRecorded,
  type Outcome,
} from "./table.js";

const LIBRARIES = {
  // The backtrace files register nothing, and need libbacktrace or Windows.
  libtvm_ffi: ["src/ffi/*.cc", "src/ffi/extra/*.cc", "!**/backtrace*"],
  libtvm_ffi_testing: ["src/ffi/testing/*.cc"],
};

/** Target: every function and class of the wheel's two libraries is bound, and agrees. */
export async function checkTvmFfi(options: Partial<ReadOptions> = {}): Promise<Outcome> {
  const { root } = findTvmFfi();
  const outcome: Outcome = { counts: [], notes: [], misses: [] };
  for (const [name, patterns] of Object.entries(LIBRARIES)) {
    const files = globSync(patterns, { cwd: root, absolute: true }).sort();
    const compile = { includeDirectories: [], defines: [], flags: [] };
    const { bindings, diagnostics } = await readSources(files, { ...compile, ...options });
    const { comparisons } = await verifyLibrary(bindings, [join(root, "lib", `${name}.so`)]);
    const recorded = comparisons.filter(isRecorded);
    outcome.counts.push(...countComparisons(name, recorded));
    outcome.misses.push(...describeErrors(diagnostics), ...describeComparisons(recorded));
  }
  return outcome;
}

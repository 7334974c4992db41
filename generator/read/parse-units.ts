import type { Diagnostic } from "../model/diagnostic.js";
import type { Plan, TranslationUnitSpec } from "../toolchain/plan.js";
import { describeFailure } from "./faults.js";
import type { ReadOptions, ReadStatistics } from "./options.js";
import { defaultJobs, Pool } from "./pool.js";
import { Precompiler } from "./precompile.js";
import type { UnitReading } from "./tasks.js";
import type { UnitStore } from "./unit-store.js";

/** Parses units in workers, keeps what they give in the cache, and hands each to `accept`. */
export async function parseUnits(
  units: TranslationUnitSpec[],
  plan: Plan,
  store: UnitStore,
  options: ReadOptions,
  accept: (unit: TranslationUnitSpec, outcome: UnitReading | Diagnostic) => void,
): Promise<ReadStatistics> {
  const pool = new Pool(Math.max(1, Math.min(options.jobs ?? defaultJobs(), units.length)), {
    libclang: plan.libclang.library,
    cacheDirectory: store.cache.directory,
    lint: store.lint,
    implicitDirectories: plan.implicitDirectories,
    platformDirectories: plan.platformDirectories,
  });
  const precompiler = new Precompiler(store, pool, plan);
  let precompiled = 0;

  const parse = async (unit: TranslationUnitSpec): Promise<void> => {
    const headers = await precompiler.headersFor(unit);
    let result = await pool.perform({ kind: "unit", ...unit, headers });
    // The fault may lie with a header, which another run may have evicted.
    if ("failure" in result && result.failure === "parser-crash" && headers.length > 0) {
      result = await pool.perform({ kind: "unit", ...unit, headers: [] });
    }
    if ("failure" in result) return accept(unit, describeFailure(result, unit.file, plan));
    const reading = result.outcome;
    if (reading.shared.length > 0) precompiled++;
    // An error may come from the machine, such as a missing CUDA, and so is never kept.
    if (reading.facts.diagnostics.some(({ severity }) => severity === "error")) {
      reading.inputs.unstable = true;
    } else {
      precompiler.remember(unit, reading.shared.length);
    }
    if (!reading.inputs.unstable) store.keepReading(unit, reading);
    accept(unit, reading);
  };

  try {
    if (options.precompile ?? true)
      precompiler.plan(units, Boolean(options.watch) && options.cache !== false);
    await Promise.all(units.map(parse));
  } finally {
    pool.close();
  }
  return {
    parsed: units.length,
    precompiled,
    headersBuilt: precompiler.built,
    peakWorkerMemory: pool.peakMemory,
  };
}

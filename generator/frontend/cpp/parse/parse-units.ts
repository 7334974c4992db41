import { hasErrors, type Diagnostic } from "../../../model/diagnostic.js";
import type { Plan, TranslationUnitSpec } from "../../../toolchain/plan.js";
import type { UnitStore } from "./unit-store.js";
import { describeFailure } from "./faults.js";
import type { Layer } from "./layers/layer.js";
import { LayerPlan } from "./layers/plan.js";
import { Precompiler } from "./layers/precompiler.js";
import type { ReadOptions, ReadStatistics } from "./options.js";
import { defaultJobs, Pool } from "./workers/pool.js";
import type { UnitReading } from "./workers/tasks.js";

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
  const layerPlan = new LayerPlan(store, plan);
  const precompiler = new Precompiler(store, pool, layerPlan);
  let precompiled = 0;

  const keep = (unit: TranslationUnitSpec, layers: Layer[], reading: UnitReading): void => {
    if (reading.shared.length > 0) precompiled++;
    if (reading.conflicting) layerPlan.avoid(unit, layers, reading.conflicting);
    // An error may come from the machine, such as a missing CUDA, and so is never kept.
    if (hasErrors(reading.facts.diagnostics)) reading.inputs.unstable = true;
    else store.keepLayers(unit, layers.slice(0, reading.shared.length));
    if (!reading.inputs.unstable) store.keepReading(unit, reading);
    accept(unit, reading);
  };

  const parse = async (unit: TranslationUnitSpec): Promise<void> => {
    const layers = layerPlan.layersOf(unit);
    const headers = await precompiler.headersFor(unit, layers);
    const done = await pool.lend("unit", async (worker) => {
      // While the unit waited, another one's conflict may have changed the plan.
      if (layerPlan.layersOf(unit) !== layers) return false;
      layerPlan.remove(unit);
      const result = await worker.perform({ kind: "unit", ...unit, headers });
      if ("outcome" in result) keep(unit, layers, result.outcome);
      // The fault may lie with a header, which another run may have evicted.
      else if (result.failure === "parser-crash" && headers.length > 0) return false;
      else accept(unit, describeFailure(result, unit.file, plan));
      return true;
    });
    if (!done) await parse(unit);
  };

  try {
    const willBeReread = Boolean(options.watch) && options.cache !== false;
    if (options.precompile ?? true) layerPlan.add(units, willBeReread);
    await Promise.all(units.map(parse));
  } finally {
    pool.close();
  }
  return {
    parsed: units.length,
    precompiled,
    headersBuilt: precompiler.built,
  };
}

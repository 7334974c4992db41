import { linkUnits } from "../extract/link.js";
import type { UnitFacts } from "../extract/unit-facts.js";
import type { Diagnostic } from "../model/diagnostic.js";
import { planReading, type Plan, type TranslationUnitSpec } from "../toolchain/plan.js";
import type { Cache } from "./cache.js";
import { digest } from "./digest.js";
import { blameMissingCuda, describeFailure, refusalOf } from "./faults.js";
import { isPlatformFile } from "./include-path.js";
import { noWork, type ReadOptions, type ReadResult, type ReadStatistics } from "./options.js";
import { defaultJobs, Pool } from "./pool.js";
import { Precompiler } from "./precompile.js";
import { SnapshotUnion, type Snapshot } from "./snapshot.js";
import type { UnitReading } from "./tasks.js";
import { UnitStore } from "./unit-store.js";

/** A whole run's result, and what it depends on. */
export interface Run {
  result: ReadResult;
  inputs: Snapshot;
}

const UNKNOWN_INPUTS: Snapshot = { files: [], absent: [], present: [], unstable: true };

/** Takes each unit from the cache or from a worker, and links them. `files` are sorted. */
export async function readUnits(
  files: string[],
  options: ReadOptions,
  cache: Cache,
  codeVersion: string,
): Promise<Run> {
  const plannedAt = Date.now();
  const plan = planReading(files, options);
  const store = new UnitStore(cache, plan, codeVersion, options.lint ?? false);
  const inputs = new SnapshotUnion();
  inputs.add({
    ...store.view.snapshot(plan.inputs, plannedAt),
    absent: plan.alternatives.flatMap((path) => store.view.firstMissing(path) ?? []),
  });

  const outcomes = new Map<string, UnitFacts | Diagnostic>();
  const shared = new Set<string>();
  const accept = (unit: TranslationUnitSpec, outcome: UnitReading | Diagnostic): void => {
    if ("facts" in outcome) {
      const diagnostics = blameMissingCuda(outcome.facts.diagnostics, unit, plan);
      outcomes.set(unit.file, { ...outcome.facts, diagnostics });
      inputs.add(outcome.inputs);
      for (const key of outcome.shared) shared.add(key);
    } else {
      outcomes.set(unit.file, outcome);
      inputs.add(UNKNOWN_INPUTS);
    }
    options.onProgress?.(outcomes.size, files.length, unit.file);
  };
  const stale = plan.units.filter((unit) => {
    const known = refusalOf(unit.file) ?? store.reading(unit);
    if (known) accept(unit, known);
    return !known;
  });
  const statistics =
    stale.length > 0 ? await parseUnits(stale, plan, store, options, accept) : noWork();
  for (const key of shared) inputs.add(store.shared(key) ?? UNKNOWN_INPUTS);

  const ordered = files.flatMap((file) => outcomes.get(file) ?? []);
  const linked = linkUnits(
    ordered.filter((outcome): outcome is UnitFacts => !("severity" in outcome)),
  );
  linked.diagnostics.unshift(...ordered.filter((outcome) => "severity" in outcome));

  const snapshot = inputs.snapshot;
  const dependencies = [...new Set([...files, ...snapshot.files.map(([path]) => path)])].sort();
  const watchPaths = [...dependencies, ...snapshot.absent.toSorted()].filter(
    (path) => !isPlatformFile(path, plan),
  );
  const { library } = plan.libclang;
  snapshot.files.push([library, store.view.stamp(library), ""]);
  return {
    result: { ...linked, dependencies, watchPaths, fingerprint: digest(linked), statistics },
    inputs: snapshot,
  };
}

async function parseUnits(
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

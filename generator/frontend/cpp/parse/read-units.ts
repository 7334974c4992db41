import { linkUnits, type Linked } from "../extract/link.js";
import type { UnitFacts } from "../extract/unit-facts.js";
import type { Diagnostic } from "../../../model/diagnostic.js";
import { planReading, type TranslationUnitSpec } from "../../../toolchain/plan.js";
import type { Cache } from "../../../support/cache.js";
import { blameMissingCuda, refusalOf } from "./faults.js";
import { isPlatformFile } from "./includes/include-path.js";
import { noWork, type ReadOptions, type ReadResult } from "./options.js";
import { parseUnits } from "./parse-units.js";
import { SnapshotUnion, type Snapshot } from "../../../support/snapshot.js";
import type { UnitReading } from "./workers/tasks.js";
import { UnitStore } from "./unit-store.js";

export interface Reading {
  /** What all the units depend on. */
  inputs: Snapshot;
  /** Links some of the files as one library. */
  link(files: string[]): ReadResult;
}

const UNKNOWN_INPUTS: Snapshot = { files: [], absent: [], present: [], unstable: true };

/** Takes each unit from the cache or from a worker. */
export async function readUnits(
  files: string[],
  options: ReadOptions,
  cache: Cache,
  codeVersion: string,
): Promise<Reading> {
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

  const snapshot = inputs.snapshot;
  const dependencies = [...new Set([...files, ...snapshot.files.map(([path]) => path)])].sort();
  const watchPaths = [...dependencies, ...snapshot.absent.toSorted()].filter(
    (path) => !isPlatformFile(path, plan),
  );
  // libclang is too large to hash, and is no dependency to report.
  const { library } = plan.libclang;
  snapshot.files.push([library, store.view.stamp(library), ""]);
  return {
    inputs: snapshot,
    link(members) {
      const linked = linkOutcomes(members.flatMap((file) => outcomes.get(file) ?? []));
      return { ...linked, dependencies, watchPaths, statistics };
    },
  };
}

function linkOutcomes(outcomes: (UnitFacts | Diagnostic)[]): Linked {
  const linked = linkUnits(
    outcomes.filter((outcome): outcome is UnitFacts => !("severity" in outcome)),
  );
  const failures = outcomes.filter((outcome) => "severity" in outcome);
  return { ...linked, diagnostics: [...failures, ...linked.diagnostics] };
}

import { linkUnits, type Linked } from "../extract/link.js";
import type { UnitFacts } from "../extract/unit-facts.js";
import type { Diagnostic } from "../../../model/diagnostic.js";
import { isPlatformFile, planReading, type TranslationUnitSpec } from "../../../toolchain/plan.js";
import type { Cache } from "../../../support/cache.js";
import { checkSource, withToolchainAdvice } from "./failures.js";
import { extractOptionsOf, noWork, type ReadOptions, type ReadResult } from "./options.js";
import { parseUnits } from "./parse-units.js";
import { SnapshotUnion, type Snapshot } from "../../../support/snapshot.js";
import type { ParsedUnit } from "./workers/tasks.js";
import { UnitStore } from "./unit-store.js";

export interface ReadUnits {
  /** What all the units depend on. */
  inputs: Snapshot;
  /** Links some of the files as one library. */
  link(files: string[]): ReadResult;
}

const UNKNOWN_INPUTS: Snapshot = { files: [], absent: [], targets: [], unstable: true };

/** Takes each unit from the cache or from a worker. */
export async function readUnits(
  files: string[],
  options: ReadOptions,
  cache: Cache,
  codeVersion: string,
): Promise<ReadUnits> {
  const plannedAt = Date.now();
  const plan = planReading(files, options);
  const store = new UnitStore(cache, plan, codeVersion, extractOptionsOf(options));
  const inputs = new SnapshotUnion();
  inputs.add({
    ...store.view.snapshot(plan.inputs, plannedAt),
    absent: plan.alternatives.flatMap((path) => store.view.firstMissing(path) ?? []),
  });

  const outcomes = new Map<string, UnitFacts | Diagnostic>();
  const shared = new Set<string>();
  const accept = (unit: TranslationUnitSpec, outcome: ParsedUnit | Diagnostic): void => {
    if ("facts" in outcome) {
      const diagnostics = withToolchainAdvice(outcome.facts.diagnostics, unit);
      outcomes.set(unit.file, { ...outcome.facts, diagnostics });
      inputs.add(outcome.inputs);
      if (outcome.headerInputs) shared.add(outcome.headerInputs);
    } else {
      outcomes.set(unit.file, outcome);
      inputs.add(UNKNOWN_INPUTS);
    }
    options.onProgress?.(outcomes.size, files.length, unit.file);
  };
  const stale = plan.units.filter((unit) => {
    const known = checkSource(unit.file) ?? store.parsed(unit);
    if (known) accept(unit, known);
    return !known;
  });
  const statistics =
    stale.length > 0 ? await parseUnits(stale, plan, store, options, accept) : noWork();
  for (const key of shared) inputs.add(cache.read<Snapshot>(key) ?? UNKNOWN_INPUTS);

  const snapshot = inputs.snapshot;
  const dependencies = [...new Set([...files, ...snapshot.files.map(([path]) => path)])].sort();
  const platformDirectories = [...new Set(plan.units.flatMap((unit) => unit.platformDirectories))];
  const probed = [...snapshot.absent, ...snapshot.targets.map(([path]) => path)];
  const watchPaths = [...dependencies, ...probed.sort()].filter(
    (path) => !isPlatformFile(path, { platformDirectories }),
  );
  // The tools are no dependencies to report.
  const tools = new Set([plan.libclang.library, ...plan.units.flatMap((unit) => unit.compilers)]);
  snapshot.files.push(...store.view.stamps([...tools]));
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

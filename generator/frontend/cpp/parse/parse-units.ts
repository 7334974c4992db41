import { hasErrors, type Diagnostic } from "../../../model/diagnostic.js";
import type { Plan, TranslationUnitSpec } from "../../../toolchain/plan.js";
import { describeFailure } from "./failures.js";
import { choosePrefixes, type Prefix } from "./leading-includes.js";
import type { ReadOptions, ReadStatistics } from "./options.js";
import type { UnitStore } from "./unit-store.js";
import { defaultJobs, Pool } from "./workers/pool.js";
import type { BuiltHeader, ParsedUnit } from "./workers/tasks.js";

/** Parses units in workers, keeps what they give in the cache, and hands each to `accept`. */
export async function parseUnits(
  units: TranslationUnitSpec[],
  plan: Plan,
  store: UnitStore,
  options: ReadOptions,
  accept: (unit: TranslationUnitSpec, outcome: ParsedUnit | Diagnostic) => void,
): Promise<ReadStatistics> {
  const pool = new Pool(Math.max(1, Math.min(options.jobs ?? defaultJobs(), units.length)), {
    libclang: plan.libclang.library,
    cacheDirectory: store.cache.directory,
    extract: store.extractOptions,
  });
  const statistics = { parsed: units.length, precompiled: 0, headersBuilt: 0 };
  const prefixes = choosePrefixes(options.precompile === false ? [] : plan.units);
  const willBeReread = Boolean(options.watch) && options.cache !== false;
  const headers = new Map<string, Promise<BuiltHeader | undefined>>();

  const obtainHeader = async (
    unit: TranslationUnitSpec,
    prefix: Prefix,
  ): Promise<BuiltHeader | undefined> => {
    const key = store.headerKey(unit, prefix);
    const cached = store.header(key);
    const isShared = units.some((other) => other !== unit && prefixes.get(other)?.id === prefix.id);
    if (cached || !(isShared || willBeReread)) return cached;
    // Whatever goes wrong is met again, and reported, by the units that include the header.
    const result = await pool.run({ kind: "header", key, unit, prefix });
    if ("failure" in result || !result.outcome) return undefined;
    statistics.headersBuilt++;
    return result.outcome;
  };

  const parse = async (unit: TranslationUnitSpec): Promise<void> => {
    const prefix = prefixes.get(unit);
    if (prefix && !headers.has(prefix.id)) headers.set(prefix.id, obtainHeader(unit, prefix));
    const header = prefix && (await headers.get(prefix.id));
    let result = await pool.run({ kind: "unit", unit, header });
    // The cause may be the header, which another run may have evicted.
    if (header && "failure" in result && result.failure === "parser-crash") {
      result = await pool.run({ kind: "unit", unit });
    }
    if ("failure" in result) return accept(unit, describeFailure(result, unit.file, plan));
    const parsed = result.outcome;
    if (parsed.headerInputs) statistics.precompiled++;
    // An error may come from the machine, such as a missing CUDA, and so is never kept.
    if (hasErrors(parsed.facts.diagnostics)) parsed.inputs.unstable = true;
    if (!parsed.inputs.unstable) store.keep(unit, parsed);
    accept(unit, parsed);
  };

  try {
    await Promise.all(units.map(parse));
  } finally {
    pool.close();
  }
  return statistics;
}

import type { TranslationUnitSpec } from "../../../../toolchain/plan.js";
import type { UnitStore } from "../unit-store.js";
import type { Pool } from "../workers/pool.js";
import type { BuiltHeader, HeaderTask } from "../workers/tasks.js";
import { narrowLayer, type Layer } from "./layer.js";
import type { LayerPlan } from "./plan.js";

/** A missing header ends a parse, so each attempt may show only one unfit file. */
const MAX_ATTEMPTS = 3;

/** Turns layers into precompiled headers: from the cache, or built once for all their users. */
export class Precompiler {
  built = 0;
  readonly #headers = new Map<string, Promise<BuiltHeader | undefined>>();

  constructor(
    readonly store: UnitStore,
    readonly pool: Pool,
    readonly plan: LayerPlan,
  ) {}

  /** From the bottom up, as far as they could be built. */
  async headersFor(unit: TranslationUnitSpec, layers: Layer[]): Promise<BuiltHeader[]> {
    const headers: BuiltHeader[] = [];
    for (const layer of layers) {
      const below = headers.at(-1);
      const key = this.store.headerKey(unit.arguments, layer, below);
      if (!this.#headers.has(key)) {
        const task: HeaderTask = { kind: "header", key, arguments: unit.arguments, layer, below };
        this.#headers.set(key, this.#obtain(task, unit));
      }
      const header = await this.#headers.get(key);
      if (!header) break;
      headers.push(header);
    }
    return headers;
  }

  async #obtain(task: HeaderTask, unit: TranslationUnitSpec): Promise<BuiltHeader | undefined> {
    const cached = this.store.header(task.key);
    if (cached) return cached;
    const unfit = new Set<string>();
    for (let attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
      const layer = narrowLayer(task.layer, unfit, this.plan.graphOf(unit));
      const result = await this.pool.lend("header", (worker) => worker.perform({ ...task, layer }));
      // Whatever went wrong is met again, and reported, by the units that include the header.
      if ("failure" in result) break;
      if (!("unfit" in result.outcome)) {
        this.built++;
        return result.outcome;
      }
      const known = unfit.size;
      for (const file of result.outcome.unfit) unfit.add(file);
      if (unfit.size === known) break;
    }
    return undefined;
  }
}

import type { TranslationUnitSpec } from "../toolchain/plan.js";
import { isCuda } from "./faults.js";
import { narrowLayer, planLayers, type Layer } from "./header-plan.js";
import { IncludePath, type SystemFolders } from "./include-path.js";
import type { Pool } from "./pool.js";
import { Scanner } from "./scan.js";
import type { BuiltHeader } from "./tasks.js";
import type { UnitStore } from "./unit-store.js";

/** A missing header ends a parse, so each attempt may show only one unfit file. */
const MAX_ATTEMPTS = 3;

/** Gives each unit its precompiled headers: those of the last run, or new ones, built once. */
export class Precompiler {
  built = 0;
  readonly #scanner: Scanner;
  readonly #layers = new Map<string, Layer[]>();
  readonly #headers = new Map<string, Promise<BuiltHeader | undefined>>();

  constructor(
    readonly store: UnitStore,
    readonly pool: Pool,
    readonly system: SystemFolders,
  ) {
    this.#scanner = new Scanner(store.view);
  }

  plan(units: TranslationUnitSpec[], eager: boolean): void {
    const groups = new Map<string, TranslationUnitSpec[]>();
    for (const unit of units) {
      const last = this.store.lastLayers(unit);
      const usable = this.#cachedPart(unit, last);
      this.#layers.set(unit.file, usable);
      if (usable.length > 0 && usable.length === last.length) continue;
      const key = unit.arguments.join("\0");
      if (!groups.get(key)?.push(unit)) groups.set(key, [unit]);
    }
    for (const [first, ...others] of groups.values()) {
      if (!first) continue;
      const files = [first, ...others].map(({ file }) => file);
      const path = this.#includePath(first);
      // After an edit to a header, what is left of the last run serves sooner than a new layer.
      const bare = files.some((file) => this.#layers.get(file)?.length === 0);
      for (const [file, layers] of planLayers(files, path, {
        cuda: isCuda(first),
        eager: eager && bare,
      })) {
        if (layers.length > 0) this.#layers.set(file, layers);
      }
    }
  }

  /** From the bottom up, as far as they could be built. */
  async headersFor(unit: TranslationUnitSpec): Promise<BuiltHeader[]> {
    const headers: BuiltHeader[] = [];
    for (const layer of this.#layers.get(unit.file) ?? []) {
      const below = headers.at(-1);
      const key = this.store.headerKey(unit.arguments, layer, below);
      if (!this.#headers.has(key)) this.#headers.set(key, this.#obtain(key, unit, layer, below));
      const header = await this.#headers.get(key);
      if (!header) break;
      headers.push(header);
    }
    return headers;
  }

  /** Notes for the next run how many of its layers the unit could really use. */
  remember(unit: TranslationUnitSpec, used: number): void {
    this.store.keepLayers(unit, this.#layers.get(unit.file)?.slice(0, used) ?? []);
  }

  #cachedPart(unit: TranslationUnitSpec, layers: Layer[]): Layer[] {
    let below: BuiltHeader | undefined;
    const missing = layers.findIndex((layer) => {
      below = this.store.header(this.store.headerKey(unit.arguments, layer, below));
      return !below;
    });
    return missing < 0 ? layers : layers.slice(0, missing);
  }

  async #obtain(
    key: string,
    unit: TranslationUnitSpec,
    layer: Layer,
    below?: BuiltHeader,
  ): Promise<BuiltHeader | undefined> {
    const cached = this.store.header(key);
    if (cached) return cached;
    const unfit = new Set<string>();
    for (let attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
      const narrowed = narrowLayer(layer, unfit, this.#includePath(unit));
      const result = await this.pool.perform({
        kind: "header",
        key,
        arguments: unit.arguments,
        layer: narrowed,
        below,
      });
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

  #includePath(unit: TranslationUnitSpec): IncludePath {
    return new IncludePath(unit.arguments, this.system, this.#scanner);
  }
}

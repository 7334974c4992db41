import { append } from "../../../../model/collections.js";
import type { TranslationUnitSpec } from "../../../../toolchain/plan.js";
import type { UnitStore } from "../unit-store.js";
import { isCuda } from "../faults.js";
import { IncludeGraph, type Header } from "../includes/include-graph.js";
import { IncludePath, type SystemFolders } from "../includes/include-path.js";
import { Scanner } from "../includes/scanner.js";
import { arrangeLayers } from "./arrange.js";
import { headersIn, type Layer } from "./layer.js";

const NO_LAYERS: Layer[] = [];

/** Which layers each unit is to be read on: those of the last run, or new ones. */
export class LayerPlan {
  readonly #scanner: Scanner;
  /** By the units' arguments. */
  readonly #graphs = new Map<string, IncludeGraph>();
  /** Of the units that are not being read yet. */
  readonly #layers = new Map<TranslationUnitSpec, Layer[]>();
  readonly #avoided = new Set<string>();
  readonly #moved = new Set<TranslationUnitSpec>();

  constructor(
    readonly store: UnitStore,
    readonly system: SystemFolders,
  ) {
    this.#scanner = new Scanner(store.view);
  }

  add(units: TranslationUnitSpec[], eager: boolean): void {
    const unplanned = new Map<IncludeGraph, TranslationUnitSpec[]>();
    for (const unit of units) {
      const last = this.store.lastLayers(unit);
      const usable = last.slice(0, this.store.countBuilt(unit, last));
      this.#layers.set(unit, usable);
      if (usable.length === 0 || usable.length < last.length) {
        append(unplanned, this.graphOf(unit), unit);
      }
    }
    for (const alike of unplanned.values()) {
      // After an edit to a header, what is left of the last run serves sooner than a new layer.
      const bare = alike.some((unit) => this.layersOf(unit).length === 0);
      this.#arrange(alike, [], eager && bare);
    }
  }

  /** The same array for as long as the plan for the unit stands. */
  layersOf(unit: TranslationUnitSpec): Layer[] {
    return this.#layers.get(unit) ?? NO_LAYERS;
  }

  /** For a unit that is being read. If it has to be read again, that is on no layers. */
  remove(unit: TranslationUnitSpec): void {
    this.#layers.delete(unit);
  }

  /**
   * Learns that `unit` could not stand on `layers`, because they swap some of `files`. Units that
   * would meet the same swap get layers of their own, in their own order.
   */
  avoid(unit: TranslationUnitSpec, layers: Layer[], files: string[]): void {
    const graph = this.graphOf(unit);
    const swap = swapOf(files, unit, layers, graph);
    const key = JSON.stringify([unit.arguments, swap]);
    if (!swap || this.#avoided.has(key)) return;
    this.#avoided.add(key);

    const byFoundation = new Map<string, TranslationUnitSpec[]>();
    for (const [other, planned] of this.#layers) {
      if (this.graphOf(other) !== graph || swapOf(files, other, planned, graph) !== swap) continue;
      const involved = planned.findIndex((layer) =>
        headersIn(layer, graph).some(({ file }) => files.includes(file)),
      );
      const foundation = planned.slice(0, involved);
      this.#layers.set(other, foundation);
      // Where no order suits, each new attempt would build layers in vain.
      if (!this.#moved.has(other)) append(byFoundation, JSON.stringify(foundation), other);
      this.#moved.add(other);
    }
    for (const [foundation, alike] of byFoundation) {
      this.#arrange(alike, JSON.parse(foundation) as Layer[], false);
    }
  }

  graphOf(unit: TranslationUnitSpec): IncludeGraph {
    const key = unit.arguments.join("\0");
    let graph = this.#graphs.get(key);
    if (!graph) {
      graph = new IncludeGraph(new IncludePath(unit.arguments, this.system, this.#scanner));
      this.#graphs.set(key, graph);
    }
    return graph;
  }

  /** The units have equal arguments. One that gains nothing keeps what it had. */
  #arrange(units: TranslationUnitSpec[], foundation: Layer[], eager: boolean): void {
    const [first] = units;
    if (!first || (units.length === 1 && !eager)) return;
    const files = units.map(({ file }) => file);
    const options = { cuda: isCuda(first), eager, foundation };
    const arranged = arrangeLayers(files, this.graphOf(first), options);
    for (const unit of units) {
      const layers = arranged.get(unit.file);
      if (layers?.length) this.#layers.set(unit, layers);
    }
  }
}

/** The order of `files` in the unit and on its layers, if the two differ. */
function swapOf(
  files: string[],
  unit: TranslationUnitSpec,
  layers: Layer[],
  graph: IncludeGraph,
): string | undefined {
  const orderIn = (headers: Header[]): string =>
    [...new Set(headers)].flatMap(({ file }) => (files.includes(file) ? file : [])).join();
  const own = graph.headersOf(unit.file);
  const [plain, hoisted] = [orderIn(own), orderIn([...headersIn(layers.flat(), graph), ...own])];
  return plain === hoisted ? undefined : `${plain} as ${hoisted}`;
}

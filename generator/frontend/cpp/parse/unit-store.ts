import { statSync } from "node:fs";
import type { Plan, TranslationUnitSpec } from "../../../toolchain/plan.js";
import type { Layer } from "./layers/layer.js";
import type { Cache } from "../../../support/cache.js";
import { digest } from "../../../support/digest.js";
import { FileView } from "../../../support/file-view.js";
import type { Snapshot } from "../../../support/snapshot.js";
import type { BuiltHeader, UnitReading } from "./workers/tasks.js";

/** The cache's entries for units and precompiled headers. Only what still holds is given out. */
export class UnitStore {
  readonly view = new FileView();
  readonly #version: string;
  readonly #snapshots = new Map<string, Snapshot | undefined>();
  readonly #verdicts = new Map<string, boolean>();

  constructor(
    readonly cache: Cache,
    { libclang, implicitDirectories }: Plan,
    codeVersion: string,
    readonly lint: boolean,
  ) {
    const { size, mtimeMs } = statSync(libclang.library);
    this.#version = digest(codeVersion, libclang, size, mtimeMs, implicitDirectories);
  }

  reading(unit: TranslationUnitSpec): UnitReading | undefined {
    const reading = this.cache.read<UnitReading>(this.#unitKey(unit));
    const holds =
      reading?.shared.every((key) => this.#holds(key)) && this.view.matches(reading.inputs);
    return holds ? reading : undefined;
  }

  keepReading(unit: TranslationUnitSpec, reading: UnitReading): void {
    this.cache.write(this.#unitKey(unit), reading);
  }

  /** The layers that the unit was last read on, whatever its text was then. */
  lastLayers(unit: TranslationUnitSpec): Layer[] {
    return this.cache.read<Layer[]>(digest("layers", this.#version, unit)) ?? [];
  }

  keepLayers(unit: TranslationUnitSpec, layers: Layer[]): void {
    this.cache.write(digest("layers", this.#version, unit), layers);
  }

  /** How many of the layers, from the bottom up, have a precompiled header that still holds. */
  countBuilt(unit: TranslationUnitSpec, layers: Layer[]): number {
    let below: BuiltHeader | undefined;
    for (const [index, layer] of layers.entries()) {
      below = this.header(this.headerKey(unit.arguments, layer, below));
      if (!below) return index;
    }
    return layers.length;
  }

  headerKey(flags: string[], layer: Layer, below: BuiltHeader | undefined): string {
    return digest("header", this.#version, flags, layer, below?.path);
  }

  header(key: string): BuiltHeader | undefined {
    const header = this.cache.read<BuiltHeader>(key);
    if (!header) return undefined;
    if (this.#holds(header.inputs) && this.view.matches(header.own)) return header;
    this.cache.remove(key, [header.path, header.source, header.outline]);
    return undefined;
  }

  /** A snapshot that the users of a precompiled header share. */
  shared(key: string): Snapshot | undefined {
    if (!this.#snapshots.get(key)) this.#snapshots.set(key, this.cache.read<Snapshot>(key));
    return this.#snapshots.get(key);
  }

  #holds(key: string): boolean {
    if (!this.#verdicts.has(key)) {
      const snapshot = this.shared(key);
      this.#verdicts.set(key, snapshot !== undefined && this.view.matches(snapshot));
    }
    return this.#verdicts.get(key) === true;
  }

  #unitKey(unit: TranslationUnitSpec): string {
    return digest("unit", this.#version, unit, this.view.hash(unit.file), this.lint);
  }
}

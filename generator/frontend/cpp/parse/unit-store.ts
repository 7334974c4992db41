import type { Cache } from "../../../support/cache.js";
import { digest } from "../../../support/digest.js";
import { FileView } from "../../../support/file-view.js";
import type { Snapshot } from "../../../support/snapshot.js";
import { isCurrent } from "../../../toolchain/is-current.js";
import type { Plan, TranslationUnitSpec } from "../../../toolchain/plan.js";
import type { ExtractOptions } from "../extract/extract-unit.js";
import type { Prefix } from "./leading-includes.js";
import type { BuiltHeader, ParsedUnit } from "./workers/tasks.js";

/** The cache's entries for units and precompiled headers. Only current ones are given out. */
export class UnitStore {
  readonly view = new FileView();
  readonly #version: string;
  readonly #verdicts = new Map<string, boolean>();

  constructor(
    readonly cache: Cache,
    { libclang }: Plan,
    codeVersion: string,
    readonly extractOptions: ExtractOptions,
  ) {
    this.#version = digest(codeVersion, libclang, this.view.stamp(libclang.library));
  }

  parsed(unit: TranslationUnitSpec): ParsedUnit | undefined {
    const parsed = this.cache.read<ParsedUnit>(this.#unitKey(unit));
    if (!parsed || (parsed.headerInputs && !this.#isCurrent(parsed.headerInputs))) return undefined;
    return isCurrent(parsed.inputs, this.view) ? parsed : undefined;
  }

  keep(unit: TranslationUnitSpec, parsed: ParsedUnit): void {
    this.cache.write(this.#unitKey(unit), parsed);
  }

  headerKey(unit: TranslationUnitSpec, prefix: Prefix): string {
    return digest(
      "header",
      this.#version,
      prefix.id,
      unit.searchPath,
      this.view.stamps(unit.compilers),
    );
  }

  header(key: string): BuiltHeader | undefined {
    const header = this.cache.read<BuiltHeader>(key);
    if (!header) return undefined;
    if (this.#isCurrent(header.inputs) && this.view.matches(header.own)) return header;
    this.cache.remove(key, [header.path]);
    return undefined;
  }

  #isCurrent(snapshotKey: string): boolean {
    if (!this.#verdicts.has(snapshotKey)) {
      const snapshot = this.cache.read<Snapshot>(snapshotKey);
      this.#verdicts.set(snapshotKey, snapshot !== undefined && isCurrent(snapshot, this.view));
    }
    return this.#verdicts.get(snapshotKey) === true;
  }

  #unitKey(unit: TranslationUnitSpec): string {
    const { view } = this;
    const compilers = view.stamps(unit.compilers);
    return digest(
      "unit",
      this.#version,
      unit,
      compilers,
      view.hash(unit.file),
      this.extractOptions,
    );
  }
}

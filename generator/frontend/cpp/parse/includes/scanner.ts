import { readFileSync } from "node:fs";
import { attempt } from "../../../../support/attempt.js";
import type { FileView } from "../../../../support/file-view.js";
import { Scan } from "./scan.js";

/** Generated tables can be larger than is worth scanning. */
const MAX_SCANNED_BYTES = 16 << 20;

/** Scans each header once. */
export class Scanner {
  readonly #scans = new Map<string, Scan | undefined>();

  constructor(readonly view: FileView) {}

  scan(path: string): Scan | undefined {
    if (!this.#scans.has(path)) {
      const fits = (this.view.status(path)?.size ?? Infinity) <= MAX_SCANNED_BYTES;
      this.#scans.set(
        path,
        fits ? attempt(() => new Scan(readFileSync(path, "latin1"))) : undefined,
      );
    }
    return this.#scans.get(path);
  }

  /** For a source, which no other unit will ask about. */
  forget(path: string): void {
    this.#scans.delete(path);
  }
}

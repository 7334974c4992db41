import { accessSync, constants, readFileSync } from "node:fs";
import { inputError } from "../../model/diagnostic.js";
import { replaceFile } from "../../support/output/write.js";
import { decodeText, utf16Order } from "../../support/text-file.js";
import { toBuffer, type Bytes } from "./byte-edits.js";

/** A source as the compiler sees it, which can be saved again in its own encoding. */
export class SourceFile {
  readonly bytes: Bytes;
  readonly #saved: Buffer;

  constructor(readonly path: string) {
    this.#saved = readFileSync(path);
    const seen = utf16Order(this.#saved) ? Buffer.from(decodeText(this.#saved)) : this.#saved;
    this.bytes = seen.toString("latin1");
  }

  replace(bytes: Bytes): void {
    const refuse = (reason: string, remedy: string): Error =>
      inputError({ code: "cannot-write", message: `cannot mend ${this.path}: ${reason}`, remedy });
    try {
      // Renaming over a file would succeed even where writing to it is forbidden.
      accessSync(this.path, constants.W_OK);
    } catch {
      throw refuse("it is not writable", "Make it writable, or qualify the name by hand.");
    }
    if (!readFileSync(this.path).equals(this.#saved)) {
      throw refuse("it changed while it was being checked", "Run the command again.");
    }
    replaceFile(this.path, this.#encode(toBuffer(bytes)));
  }

  #encode(text: Buffer): Buffer {
    const order = utf16Order(this.#saved);
    if (!order) return text;
    const hasMark = this.#saved.subarray(0, 2).includes(0xfe);
    const littleEndian = Buffer.from((hasMark ? "\uFEFF" : "") + text.toString(), "utf16le");
    return order === "utf-16le" ? littleEndian : littleEndian.swap16();
  }
}

import { accessSync, constants, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { inputError } from "../../model/diagnostic.js";
import { attempt } from "../../support/attempt.js";
import { replaceFile } from "../../support/output/write.js";
import { realPath } from "../../support/real-path.js";
import { toBuffer, type Bytes } from "./byte-edits.js";

/** A source file's bytes, which are never decoded, so a fix keeps the file's encoding. */
export class SourceFile {
  readonly bytes: Bytes;

  constructor(readonly path: string) {
    this.bytes = readFileSync(path, "latin1");
  }

  replace(bytes: Bytes): void {
    const reject = (reason: string, remedy: string): Error =>
      inputError({ code: "cannot-write", message: `cannot fix ${this.path}: ${reason}`, remedy });
    try {
      // Renaming over a file would succeed even where writing to it is forbidden.
      accessSync(this.path, constants.W_OK);
    } catch {
      throw reject("it is not writable", "Make it writable, or qualify the name by hand.");
    }
    if (readFileSync(this.path, "latin1") !== this.bytes) {
      throw reject("it changed while it was being checked", "Run the command again.");
    }
    replaceFile(this.path, toBuffer(bytes));
    attempt(() => removeStagedCopies(realPath(this.path), bytes));
  }
}

/**
 * A run that was killed while it made this fix left `NAME.<hash>` behind, empty or whole. A file
 * with any other content may be the user's.
 */
function removeStagedCopies(path: string, bytes: Bytes): void {
  const [folder, prefix] = [dirname(path), `${basename(path)}.`];
  for (const name of readdirSync(folder)) {
    const isStaged = name.startsWith(prefix) && /^\d{6,10}$/.test(name.slice(prefix.length));
    const copy = join(folder, name);
    if (isStaged && ["", bytes].includes(readFileSync(copy, "latin1"))) rmSync(copy);
  }
}

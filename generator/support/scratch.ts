import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt, succeeds } from "./attempt.js";

const PREFIX = "ffi-gen-scratch-";

/** A temporary folder. If this process is killed before it removes it, a later one does. */
export function makeScratchFolder(): string {
  for (const name of attempt(() => readdirSync(tmpdir())) ?? []) {
    const owner = name.startsWith(PREFIX) && parseInt(name.slice(PREFIX.length));
    if (owner && !succeeds(() => process.kill(owner, 0))) removeScratchFolder(join(tmpdir(), name));
  }
  return mkdtempSync(join(tmpdir(), `${PREFIX}${process.pid}-`));
}

export function removeScratchFolder(folder: string): void {
  attempt(() => rmSync(folder, { recursive: true }));
}

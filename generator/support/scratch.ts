import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt, succeeds } from "./attempt.js";
import { Cache } from "./cache.js";

const PREFIX = "ffi-gen-scratch-";

/** Makes a cache for one run, to hold precompiled headers when the user's cannot. */
export async function withScratchCache<T>(use: (cache: Cache) => Promise<T>): Promise<T> {
  removeAbandoned();
  const prefix = join(tmpdir(), `${PREFIX}${process.pid}-`);
  // With no folder at all every write fails, and each file is parsed plainly.
  const directory = attempt(() => mkdtempSync(prefix));
  try {
    return await use(new Cache(directory ?? "/dev/null"));
  } finally {
    if (directory) remove(directory);
  }
}

/** A run that was killed could not clear up. */
function removeAbandoned(): void {
  for (const name of attempt(() => readdirSync(tmpdir())) ?? []) {
    const owner = name.startsWith(PREFIX) && parseInt(name.slice(PREFIX.length));
    if (owner && !succeeds(() => process.kill(owner, 0))) remove(join(tmpdir(), name));
  }
}

function remove(directory: string): void {
  attempt(() => rmSync(directory, { recursive: true }));
}

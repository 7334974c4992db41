import { readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { dismantleStandIn } from "./stand-in.js";

const SCRATCH_NAME = /^\.(.+)\.ffi-gen-(\d+)\.tmp$/s;

/** Where this process prepares what will become `path`. */
export function scratchBeside(path: string): string {
  return join(dirname(path), `.${basename(path)}.ffi-gen-${process.pid}.tmp`);
}

export function removeScratch(scratch: string): void {
  const [, name = ""] = SCRATCH_NAME.exec(basename(scratch)) ?? [];
  try {
    dismantleStandIn(scratch, join(dirname(scratch), name));
    rmSync(scratch, { recursive: true, force: true });
  } catch {
    // A later run tries again.
  }
}

/** Removes what runs that were killed had prepared for `path`. */
export function removeAbandonedScratch(path: string): void {
  try {
    for (const name of readdirSync(dirname(path))) {
      if (SCRATCH_NAME.exec(name)?.[1] !== basename(path) || isOtherRunsScratch(name)) continue;
      removeScratch(join(dirname(path), name));
    }
  } catch {
    // The folder is new, or not ours to tidy.
  }
}

/** Whether another run, which is still alive, is writing at `path`. */
export function isOtherRunsScratch(path: string): boolean {
  const owner = Number(SCRATCH_NAME.exec(basename(path))?.[2]);
  try {
    return owner > 0 && owner !== process.pid && process.kill(owner, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

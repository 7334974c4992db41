import { closeSync, openSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout } from "node:timers/promises";

const LOCK_EX = 2;
const LOCK_NB = 4;
const RETRY_MS = 20;

/**
 * Runs `work` while no other run holds `folder`, which must exist. Unlike a lock file, `flock` leaves
 * nothing in the folder, and is released at once however its holder ends.
 */
export async function withFolderLock<T>(folder: string, work: () => T | Promise<T>): Promise<T> {
  const { default: koffi } = await import("koffi");
  const flock = koffi.load(null).func("int flock(int, int)");
  const file = openSync(folder, "r");
  try {
    while (flock(file, LOCK_EX | LOCK_NB) !== 0 && koffi.errno() === constants.errno.EAGAIN) {
      await setTimeout(RETRY_MS);
    }
    return await work();
  } finally {
    closeSync(file);
  }
}

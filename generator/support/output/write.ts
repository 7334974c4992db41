import fs from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { inputError } from "../../model/diagnostic.js";
import { planChanges, type Changes, type OutputFile } from "./changes.js";
import { loadExchange, type Exchange } from "./exchange.js";
import { MANIFEST } from "./manifest.js";
import {
  isOtherRunsScratch,
  removeAbandonedScratch,
  removeScratch,
  scratchBeside,
} from "./scratch.js";
import { entriesToLink, makeStandIn } from "./stand-in.js";

const STAGING = "staging";

/** Brings a folder up to date, and returns what that took. */
export async function writeOutput(path: string, files: OutputFile[]): Promise<Changes> {
  const { withFolderLock } = await import("./lock.js");
  const folder = fs.existsSync(path) ? fs.realpathSync(path) : path;
  return withFolderLock(folder, async () => {
    [folder, join(folder, STAGING)].forEach(removeAbandonedScratch);
    const changes = planChanges(path, files);
    await applyChanges(folder, changes).catch((error: unknown) => {
      throw writeFault(path, error);
    });
    return changes;
  });
}

/** Replaces one file in one step, unless it already holds `content`. A link to it stays a link. */
export function replaceFile(path: string, content: string | Buffer): void {
  const exists = fs.existsSync(path);
  const target = exists ? fs.realpathSync(path) : path;
  const staged = scratchBeside(target);
  const bytes = Buffer.from(content);
  try {
    if (exists && fs.readFileSync(target).equals(bytes)) return;
    removeAbandonedScratch(target);
    writeDurably(staged, bytes, exists ? fs.statSync(target) : undefined);
    fs.renameSync(staged, target);
  } catch (error) {
    throw writeFault(path, error);
  } finally {
    removeScratch(staged);
  }
}

/**
 * Every new byte is on disk before the first old one goes, so a failure or a kill while writing
 * leaves the earlier output whole. Only renames follow.
 */
async function applyChanges(folder: string, changes: Changes): Promise<void> {
  const steps = changes.write.size + changes.remove.length;
  if (steps === 0) return;
  const isNew = !fs.existsSync(folder);
  const exchange = isNew || steps === 1 ? undefined : await loadExchange();
  // Inside the folder where possible: it may be a mount point, or its parent closed to us.
  const staging = scratchBeside(isNew ? folder : join(folder, STAGING));
  const update = (copy: string): void => moveIn(copy, join(copy, basename(staging)), changes);
  try {
    for (const [name, content] of changes.write) writeDurably(join(staging, name), content);
    if (isNew) fs.renameSync(staging, folder);
    else if (!exchange || !updateInOneStep(folder, update, exchange)) update(folder);
  } finally {
    removeScratch(staging);
  }
}

/**
 * Puts an updated stand-in in the folder's place, so that its path never shows a mix of old and
 * new. If that cannot be done, it returns false and nothing has changed.
 */
function updateInOneStep(
  folder: string,
  update: (copy: string) => void,
  exchange: Exchange,
): boolean {
  // A kill would leave the user's shell in a hidden folder.
  if ((process.cwd() + sep).startsWith(folder + sep)) return false;
  const scratch = scratchBeside(folder);
  let exchanged = false;
  try {
    const entries = entriesToLink(folder);
    if (!entries || entries.some(({ name }) => isOtherRunsScratch(name))) return false;
    const spare = makeStandIn({ folder, entries }, scratch, update);
    if (exchange(spare, folder)) {
      exchanged = true;
      // The original folder comes back, since shells and watchers hold on to it.
      update(spare);
      exchange(spare, folder);
    }
  } catch (error) {
    // After the exchange the new output is in place, whatever becomes of the original.
    if (!exchanged && isOutOfSpace(error)) throw error;
  } finally {
    removeScratch(scratch);
  }
  return exchanged;
}

/** The manifest goes last: until then it still lists the stale files. */
function moveIn(folder: string, staging: string, { write, remove }: Changes): void {
  const names = [...write.keys()].filter((name) => name !== MANIFEST);
  for (const name of names) fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
  for (const name of names) fs.renameSync(join(staging, name), join(folder, name));
  for (const name of remove) {
    fs.rmSync(join(folder, name), { force: true });
    for (let parent = dirname(name); parent !== "."; parent = dirname(parent)) {
      if (fs.readdirSync(join(folder, parent)).length > 0) break;
      fs.rmdirSync(join(folder, parent));
    }
  }
  if (write.has(MANIFEST)) fs.renameSync(join(staging, MANIFEST), join(folder, MANIFEST));
  fs.rmSync(staging, { recursive: true, force: true });
}

/** `like` is a file whose mode, and for root its owner, the new one takes. */
function writeDurably(path: string, content: Buffer, like?: fs.Stats): void {
  fs.mkdirSync(dirname(path), { recursive: true });
  const file = fs.openSync(path, "w");
  try {
    if (like && process.geteuid?.() === 0) fs.fchownSync(file, like.uid, like.gid);
    if (like) fs.fchmodSync(file, like.mode);
    fs.writeFileSync(file, content);
    fs.fsyncSync(file);
  } finally {
    fs.closeSync(file);
  }
}

function isOutOfSpace(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT", "EFBIG"].includes((error as NodeJS.ErrnoException).code ?? "");
}

function writeFault(path: string, error: unknown): unknown {
  const { code, message } = error as NodeJS.ErrnoException;
  if (!code) return error;
  return inputError({
    code: "cannot-write",
    message: `cannot write ${path}: ${message}`,
    remedy: isOutOfSpace(error)
      ? "Free some disk space and run again."
      : "Choose a place that you may write to.",
  });
}

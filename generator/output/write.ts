import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { inputError } from "../model/diagnostic.js";
import { planChanges, type Changes, type OutputFile } from "./changes.js";
import { loadExchange, type Exchange } from "./exchange.js";
import { MANIFEST } from "./manifest.js";

const SCRATCH = /\.ffi-gen-(\d+)\.tmp$/;

/** Brings a folder up to date, and returns what that took. */
export async function writeOutput(folder: string, files: OutputFile[]): Promise<Changes> {
  const { withFolderLock } = await import("./lock.js");
  return withFolderLock(folder, async () => {
    const changes = planChanges(folder, files);
    await applyChanges(folder, changes);
    return changes;
  });
}

/**
 * Every new byte is on disk before the first old one goes, so a failure or a kill while writing
 * leaves the earlier output whole. Only renames follow, and where it can be done they happen
 * behind a complete copy, so that the folder's path never shows a mix of old and new.
 */
async function applyChanges(path: string, changes: Changes): Promise<void> {
  const steps = changes.write.size + changes.remove.length;
  if (steps === 0) return;
  const exchange = fs.existsSync(path) && steps > 1 ? await loadExchange() : undefined;
  const folder = fs.existsSync(path) ? fs.realpathSync(path) : path;
  const beside = scratchBeside(folder);
  const isNew = !fs.existsSync(folder);
  const staging = isNew ? beside : scratchBeside(join(folder, "staging"));
  try {
    [dirname(folder), folder].forEach(removeAbandonedScratch);
    for (const [name, content] of changes.write) writeDurably(join(staging, name), content);
    if (isNew) return fs.renameSync(staging, folder);
    if (exchange && swapInCopy(folder, { staging, copy: beside, changes, exchange })) {
      // The original folder comes back, since shells and watchers hold on to it.
      moveIn(beside, join(beside, basename(staging)), changes);
      exchange(beside, folder);
    } else {
      moveIn(folder, staging, changes);
    }
  } catch (error) {
    throw writeFault(folder, error);
  } finally {
    [staging, beside].forEach(discard);
  }
}

/** Replaces one file in one step, unless it already holds `content`. A link to it stays a link. */
export function replaceFile(path: string, content: string | Buffer): void {
  const exists = fs.existsSync(path);
  const target = exists ? fs.realpathSync(path) : path;
  const staged = scratchBeside(target);
  const bytes = Buffer.from(content);
  try {
    if (exists && fs.readFileSync(target).equals(bytes)) return;
    removeAbandonedScratch(dirname(target));
    writeDurably(staged, bytes, exists ? fs.statSync(target) : undefined);
    fs.renameSync(staged, target);
  } catch (error) {
    throw writeFault(path, error);
  } finally {
    discard(staged);
  }
}

export function scratchBeside(path: string): string {
  return join(dirname(path), `.${basename(path)}.ffi-gen-${process.pid}.tmp`);
}

interface Swap {
  staging: string;
  copy: string;
  changes: Changes;
  exchange: Exchange;
}

/** Puts a finished copy, made of hard links, in the folder's place. The user's files never move. */
function swapInCopy(folder: string, { staging, copy, changes, exchange }: Swap): boolean {
  const ours = new Set([...changes.keep, ...changes.write.keys(), ...changes.remove]);
  const ourFolders = new Set([...ours].flatMap(parentsOf));
  const holdsOnlyOurs = (below: string): boolean =>
    fs.readdirSync(join(folder, below)).every((entry) => {
      const name = join(below, entry);
      return (
        ours.has(name) ||
        name === basename(staging) ||
        (ourFolders.has(name) && holdsOnlyOurs(name))
      );
    });
  const link = (from: string, name: string): void => {
    fs.mkdirSync(dirname(join(copy, name)), { recursive: true });
    fs.linkSync(join(from, name), join(copy, name));
  };
  try {
    if (!holdsOnlyOurs(".")) return false;
    for (const name of changes.keep) link(folder, name);
    for (const name of changes.write.keys()) link(staging, name);
    return exchange(copy, folder);
  } catch {
    return false;
  }
}

/** The manifest goes last: until then it still lists the stale files. */
function moveIn(folder: string, staging: string, { write, remove }: Changes): void {
  const names = [...write.keys()].filter((name) => name !== MANIFEST);
  for (const name of names) fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
  for (const name of names) fs.renameSync(join(staging, name), join(folder, name));
  for (const name of remove) {
    fs.rmSync(join(folder, name), { force: true });
    for (const parent of parentsOf(name).map((below) => join(folder, below))) {
      if (fs.readdirSync(parent).length > 0) break;
      fs.rmdirSync(parent);
    }
  }
  if (write.has(MANIFEST)) fs.renameSync(join(staging, MANIFEST), join(folder, MANIFEST));
}

function parentsOf(name: string): string[] {
  const parent = dirname(name);
  return parent === "." ? [] : [parent, ...parentsOf(parent)];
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

/** What a run left behind when it was killed. */
function removeAbandonedScratch(folder: string): void {
  try {
    for (const name of fs.readdirSync(folder)) {
      const owner = SCRATCH.exec(name)?.[1];
      if (owner && !isOtherLiveProcess(Number(owner))) discard(join(folder, name));
    }
  } catch {
    // The folder is new, or not ours to tidy.
  }
}

function isOtherLiveProcess(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

function discard(path: string): void {
  if (fs.existsSync(path)) fs.rmSync(path, { recursive: true, force: true });
}

function writeFault(path: string, error: unknown): unknown {
  const { code, message } = error as NodeJS.ErrnoException;
  if (!code) return error;
  const full = ["ENOSPC", "EDQUOT", "EFBIG"].includes(code);
  return inputError({
    code: "cannot-write",
    message: `cannot write ${path}: ${message}`,
    remedy: full ? "Free some disk space and run again." : "Choose a place that you may write to.",
  });
}

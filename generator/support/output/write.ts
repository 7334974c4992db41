import fs from "node:fs";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { inputError } from "../../model/diagnostic.js";
import { attempt, succeeds } from "../attempt.js";
import { planChanges, requireFolder, type Changes, type OutputFile } from "./changes.js";
import { withFolderLock } from "./lock.js";
import { MANIFEST } from "./manifest.js";

/** Inside the output folder, which may be a mount point, or have a parent that we may not write to. */
const STAGING = ".ffi-gen.tmp";

/** Brings a folder up to date, and returns what that took. */
export async function writeOutput(folder: string, files: OutputFile[]): Promise<Changes> {
  const staging = join(folder, STAGING);
  // With nothing to do, the folder need not be writable. An error here may be another run's doing.
  const planned = fs.existsSync(staging) ? undefined : attempt(() => planChanges(folder, files));
  if (planned && planned.write.size + planned.remove.length === 0) return planned;
  const isNew = !fs.existsSync(folder);
  try {
    if (isNew) fs.mkdirSync(folder, { recursive: true });
    requireFolder(folder);
    return await withFolderLock(folder, () => {
      const changes = planChanges(folder, files);
      try {
        fs.rmSync(staging, { recursive: true, force: true });
        applyChanges(folder, staging, changes);
      } finally {
        succeeds(() => fs.rmSync(staging, { recursive: true }));
      }
      return changes;
    });
  } catch (error) {
    if (isNew) succeeds(() => fs.rmdirSync(folder));
    throw writeError(folder, error);
  }
}

/** Replaces one file atomically, unless it already holds `content`. A link to it stays a link. */
export function replaceFile(path: string, content: string | Buffer): void {
  const bytes = Buffer.from(content);
  try {
    if (fs.existsSync(path) && fs.readFileSync(path).equals(bytes)) return;
    fs.mkdirSync(dirname(path), { recursive: true });
    // The library's own write does not notice when a full disk cuts it short.
    writeFileAtomic.sync(path, "", { tmpfileCreated: (staged) => fs.writeFileSync(staged, bytes) });
  } catch (error) {
    throw writeError(path, error);
  }
}

/**
 * Stages every new file, moves the outdated ones out, and only then moves the new ones in. So a
 * kill can leave files missing, which nothing takes for a good SDK, but never old ones beside new.
 * The manifest changes between the two phases, and so always lists the files that are there.
 */
function applyChanges(folder: string, staging: string, { write, remove }: Changes): void {
  const [fresh, outdated] = [join(staging, "new"), join(staging, "old")];
  for (const [name, content] of write) {
    fs.mkdirSync(dirname(join(fresh, name)), { recursive: true });
    fs.writeFileSync(join(fresh, name), content, { flush: true });
  }

  const undo: (() => void)[] = [];
  const move = (name: string, from: string, to: string): void => {
    fs.mkdirSync(dirname(join(to, name)), { recursive: true });
    fs.renameSync(join(from, name), join(to, name));
    undo.unshift(() => fs.renameSync(join(to, name), join(from, name)));
  };
  const names = [...write.keys()].filter((name) => name !== MANIFEST);
  try {
    for (const name of [...names, ...remove]) {
      if (fs.existsSync(join(folder, name))) move(name, folder, outdated);
    }
    if (write.has(MANIFEST)) {
      const [current, backup] = [join(folder, MANIFEST), join(staging, MANIFEST)];
      if (fs.existsSync(current)) {
        fs.copyFileSync(current, backup);
        undo.unshift(() => fs.renameSync(backup, current));
      }
      move(MANIFEST, fresh, folder);
    }
    for (const name of names) move(name, fresh, folder);
  } catch (error) {
    for (const step of undo) step();
    throw error;
  }

  for (const name of remove) {
    let parent = dirname(name);
    while (parent !== "." && succeeds(() => fs.rmdirSync(join(folder, parent)))) {
      parent = dirname(parent);
    }
  }
}

function writeError(path: string, error: unknown): unknown {
  const { code, message } = error as NodeJS.ErrnoException;
  if (!code) return error;
  return inputError({
    code: "cannot-write",
    message: `cannot write ${path}: ${message}`,
    remedy: ["ENOSPC", "EDQUOT", "EFBIG"].includes(code)
      ? "Free some disk space and run again."
      : "Choose a place that you may write to.",
  });
}

// A stand-in is a second folder with hard links to all files of a first. It holds the first one's
// place while that is changed. The user may write to either of the two in that time, or for as long
// as a kill leaves them both, so neither is ever deleted unseen.
import {
  chmodSync,
  chownSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  unlinkSync,
  writeFileSync,
  type BigIntStats,
} from "node:fs";
import { dirname, join } from "node:path";

/** Linking more would delay every run, as when the output folder is a whole project's. */
const MAX_ENTRIES = 10_000;

/** In the scratch folder: whichever of the two is out of place, and what both held at first. */
const SPARE = "spare";
const INVENTORY = "inventory.json";

interface Entry {
  /** The path below the folder, which is "." itself. */
  name: string;
  status: BigIntStats;
}

/** Nothing for a folder that is too large, or that has another file system mounted in it. */
export function entriesToLink(folder: string): Entry[] | undefined {
  const entries: Entry[] = [];
  const device = lstatSync(folder, { bigint: true }).dev;
  for (const entry of walk(folder)) {
    const isMount = entry.status.isDirectory() && entry.status.dev !== device;
    if (isMount || entries.length === MAX_ENTRIES) return undefined;
    entries.push(entry);
  }
  return entries;
}

/** Makes a stand-in for `folder` in `scratch`, has `prepare` change it, and returns its path. */
export function makeStandIn(
  { folder, entries }: { folder: string; entries: Entry[] },
  scratch: string,
  prepare: (standIn: string) => void,
): string {
  const standIn = join(scratch, SPARE);
  for (const { name, status } of entries) {
    if (status.isDirectory()) makeFolderLike(join(standIn, name), status);
    else linkSync(join(folder, name), join(standIn, name));
  }
  prepare(standIn);
  const staged = join(scratch, `${INVENTORY}.part`);
  writeFileSync(staged, JSON.stringify([...entries, ...walk(standIn)].map(fingerprint)));
  renameSync(staged, join(scratch, INVENTORY));
  return standIn;
}

/** Removes the spare folder in `scratch`, if any. What was saved there meanwhile moves to `folder`. */
export function dismantleStandIn(scratch: string, folder: string): void {
  const [spare, inventory] = [join(scratch, SPARE), join(scratch, INVENTORY)];
  // Until it has an inventory, a stand-in has not been in the folder's place.
  if (!existsSync(inventory) || !existsSync(spare)) return;
  const known = new Set(JSON.parse(readFileSync(inventory, "utf8")) as string[]);
  for (const entry of [...walk(spare)].reverse()) {
    const path = join(spare, entry.name);
    const isNew = !known.has(fingerprint(entry));
    if (entry.status.isDirectory()) {
      if (isNew) mkdirSync(join(folder, entry.name), { recursive: true });
      rmdirSync(path);
    } else if (isNew) {
      rescue(path, entry, folder, known);
    } else {
      unlinkSync(path);
    }
  }
}

/** A file that was saved in both folders is kept twice. */
function rescue(path: string, { name, status }: Entry, folder: string, known: Set<string>): void {
  let target = join(folder, name);
  const rival = lstatSync(target, { bigint: true, throwIfNoEntry: false });
  if (rival?.ino === status.ino) return unlinkSync(path);
  if (rival && (rival.isDirectory() || !known.has(fingerprint({ name, status: rival })))) {
    while (lstatSync(target, { throwIfNoEntry: false })) target += ".kept";
  }
  mkdirSync(dirname(target), { recursive: true });
  renameSync(path, target);
}

/** With the time, since a new file may get the inode of a deleted one. */
function fingerprint({ name, status }: Entry): string {
  return status.isDirectory() ? `${name}/` : `${name}/${status.ino} ${status.mtimeNs}`;
}

/** Folders come before what they hold. Symbolic links are not followed. */
function* walk(folder: string, name = "."): Generator<Entry> {
  const status = lstatSync(join(folder, name), { bigint: true });
  yield { name, status };
  if (!status.isDirectory()) return;
  for (const child of readdirSync(join(folder, name))) yield* walk(folder, join(name, child));
}

function makeFolderLike(path: string, { mode, uid, gid }: BigIntStats): void {
  mkdirSync(path, { recursive: true });
  if (process.geteuid?.() === 0) chownSync(path, Number(uid), Number(gid));
  chmodSync(path, Number(mode) | 0o700);
}

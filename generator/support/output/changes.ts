import { existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { InputError, type Diagnostic } from "../../model/diagnostic.js";
import { digestOfBytes } from "../digest.js";
import { formatManifest, hasNotice, MANIFEST, readManifest, staysInside } from "./manifest.js";

export type OutputFile = { path: string; text: string } | { path: string; copyFrom: string };

/** What must happen to a folder for it to hold the output. Paths are relative to it. */
export interface Changes {
  write: Map<string, Buffer>;
  remove: string[];
  keep: string[];
  diagnostics: Diagnostic[];
}

/** Reads only. Throws if the output would replace anything that we did not write. */
export function planChanges(folder: string, files: OutputFile[]): Changes {
  requireFolder(folder);
  const previous = readManifest(folder);
  const wanted = new Map(files.map((file) => [file.path, contentOf(file)]));
  const sums = new Map([...wanted].map(([path, content]) => [path, digestOfBytes(content)]));
  wanted.set(MANIFEST, Buffer.from(formatManifest(sums)));

  const changes: Changes = { write: new Map(), remove: [], keep: [], diagnostics: [] };
  const obstacles = new Set<string>();
  const mayReplace = (path: string, found: Buffer, content: Buffer): boolean =>
    path === MANIFEST || isOurs(found, content, previous.get(path)) || isMapOfOurs(folder, path);
  for (const [path, content] of wanted) {
    if (!staysInside(path)) throw new Error(`the output path ${path} leaves its folder`);
    const found = inspect(folder, path);
    if (typeof found === "string") obstacles.add(found);
    else if (found && isSame(found, content)) changes.keep.push(path);
    else if (!found || mayReplace(path, found, content)) changes.write.set(path, content);
    else obstacles.add(join(folder, path));
  }
  if (obstacles.size > 0) throw new InputError([...obstacles].map(inTheWay));

  for (const [path, sum] of previous) {
    const found = wanted.has(path) ? undefined : inspect(folder, path);
    if (found === undefined || typeof found === "string") continue;
    if ([found, withUnixLineEnds(found)].some((content) => digestOfBytes(content) === sum)) {
      changes.remove.push(path);
    } else {
      changes.diagnostics.push({
        severity: "warning",
        code: "edited-output",
        message: `${join(folder, path)} is no longer part of the SDK, but was edited, so it stays`,
        remedy: "Delete it if you do not need it.",
      });
    }
  }
  return changes;
}

export function requireFolder(path: string): void {
  if (existsSync(path) && !statSync(path).isDirectory()) throw new InputError([inTheWay(path)]);
}

export function inTheWay(path: string): Diagnostic {
  return {
    severity: "error",
    code: "foreign-file",
    message: `${path} is in the way, and ffi-gen did not write it`,
    remedy: "Move or delete it, or choose another place for the output. Nothing was changed.",
  };
}

function contentOf(file: OutputFile): Buffer {
  return "text" in file ? Buffer.from(file.text) : readFileSync(file.copyFrom);
}

/** A file's content, nothing if it is missing, or the path of a link or folder that is in its way. */
function inspect(folder: string, path: string): Buffer | string | undefined {
  const parents: string[] = [];
  for (let parent = dirname(path); parent !== "."; parent = dirname(parent))
    parents.unshift(parent);
  for (const step of [...parents, path]) {
    const status = lstatSync(join(folder, step), { throwIfNoEntry: false });
    if (!status) return undefined;
    if (step === path ? !status.isFile() : !status.isDirectory()) return join(folder, step);
  }
  return readFileSync(join(folder, path));
}

/** git may check a committed SDK out with CRLF, which does not make it stale. */
function isSame(found: Buffer, content: Buffer): boolean {
  return found.equals(content) || (!content.includes(0) && withUnixLineEnds(found).equals(content));
}

function withUnixLineEnds(content: Buffer): Buffer {
  return content.includes(0) ? content : Buffer.from(content.toString().replaceAll("\r\n", "\n"));
}

/** A listed file without the generated-file notice has been replaced by the user's own. */
function isOurs(found: Buffer, content: Buffer, listed: string | undefined): boolean {
  if (hasNotice(found)) return true;
  return (
    listed !== undefined &&
    (found.length === 0 || !hasNotice(content) || digestOfBytes(found) === listed)
  );
}

/** A source map has no room for a notice, and after a merge the manifest may be unreadable. */
function isMapOfOurs(folder: string, path: string): boolean {
  const mapped = path.endsWith(".map") ? inspect(folder, path.slice(0, -".map".length)) : undefined;
  return mapped instanceof Buffer && hasNotice(mapped);
}

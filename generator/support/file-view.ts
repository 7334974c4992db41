import { readdirSync, readFileSync, statSync, type Stats } from "node:fs";
import { attempt } from "./attempt.js";
import { digestOfBytes } from "./digest.js";
import { realPath } from "./real-path.js";
import type { Snapshot } from "./snapshot.js";

/** A second change within one tick of a coarse file system's clock leaves the same times. */
const CLOCK_TICK_MS = 2000;

/** The file system as one run sees it: each question is asked once. */
export class FileView {
  readonly #statuses = new Map<string, Stats | undefined>();
  readonly #hashes = new Map<string, string | undefined>();
  readonly #targets = new Map<string, string>();
  readonly #listings = new Map<string, Set<string>>();
  readonly #opened = Date.now();

  /** Of a regular file. */
  status(path: string): Stats | undefined {
    if (!this.#statuses.has(path)) {
      const status = attempt(() => statSync(path, { throwIfNoEntry: false }));
      this.#statuses.set(path, status?.isFile() ? status : undefined);
    }
    return this.#statuses.get(path);
  }

  stamp(path: string): string {
    const status = this.status(path);
    return status ? `${status.size}:${status.mtimeMs}:${status.ctimeMs}:${status.ino}` : "";
  }

  /** Entries of a snapshot for programs and libraries, which are too large to hash. */
  stamps(paths: string[]): Snapshot["files"] {
    return paths.map((path) => [path, this.stamp(path), ""]);
  }

  /** The regular file that a path leads to through any links, or "" if there is none. */
  target(path: string): string {
    if (!this.#targets.has(path)) this.#targets.set(path, this.status(path) ? realPath(path) : "");
    return this.#targets.get(path) ?? "";
  }

  hash(path: string): string | undefined {
    if (!this.#hashes.has(path)) {
      this.#hashes.set(path, this.status(path) && attempt(() => digestOfBytes(readFileSync(path))));
    }
    return this.#hashes.get(path);
  }

  /** One listing answers for all the names in a folder. `path` is absolute. */
  exists(path: string): boolean {
    const cut = path.lastIndexOf("/");
    const folder = path.slice(0, cut) || "/";
    let names = this.#listings.get(folder);
    if (!names) this.#listings.set(folder, (names = new Set(attempt(() => readdirSync(folder)))));
    const name = path.slice(cut + 1);
    if (name === "..") return this.exists(folder);
    return path === "/" || names.has(name);
  }

  /** The files as they are now. It is unstable if one has changed since `readAt`. */
  snapshot(files: string[], readAt: number): Snapshot {
    const snapshot: Snapshot = { files: [], absent: [], targets: [] };
    for (const path of files) {
      const hash = this.hash(path);
      const changed = this.status(path)?.ctimeMs ?? Infinity;
      // A time ahead of our own clock comes from another machine's, and says nothing.
      if (!hash || (changed > readAt && changed <= Date.now() + 1)) snapshot.unstable = true;
      const settled = changed < this.#opened - CLOCK_TICK_MS;
      snapshot.files.push([path, settled ? this.stamp(path) : "recent", hash ?? ""]);
    }
    return snapshot;
  }

  /** The outermost part of `path` that is missing, so that one entry stands for a whole tree. */
  firstMissing(path: string): string | undefined {
    let missing: string | undefined;
    for (let part = path; part && !this.exists(part); part = part.slice(0, part.lastIndexOf("/"))) {
      missing = part;
    }
    return missing;
  }

  /** False for a snapshot that needs the preprocessor; `isCurrent` can check those too. */
  matches({ files, absent, targets, preprocessed, unstable }: Snapshot): boolean {
    return (
      !unstable &&
      !preprocessed &&
      files.every(
        ([path, stamp, hash]) => this.stamp(path) === stamp || this.hash(path) === hash,
      ) &&
      absent.every((path) => !this.exists(path)) &&
      targets.every(([path, target]) => this.target(path) === target)
    );
  }
}

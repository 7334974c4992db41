/** The state of the file system that a result depends on. */
export interface Snapshot {
  /** An equal stamp spares reading the file. With no hash, the stamp alone decides. */
  files: [path: string, stamp: string, hash: string][];
  /** Where a header would have been found, had it been there. */
  absent: string[];
  /** What `__has_include` found. */
  present: string[];
  /** Set when a file could not be pinned down, so that the result must not be kept. */
  unstable?: true;
}

/** Gathers snapshots into one that holds exactly when all of them do. */
export class SnapshotUnion {
  readonly #files = new Map<string, Snapshot["files"][number]>();
  readonly #absent = new Set<string>();
  readonly #present = new Set<string>();
  #unstable: true | undefined;

  add({ files, absent, present, unstable }: Snapshot): void {
    for (const file of files) {
      const earlier = this.#files.get(file[0]);
      if (earlier && earlier[2] !== file[2]) this.#unstable = true;
      this.#files.set(file[0], file);
    }
    for (const path of absent) this.#absent.add(path);
    for (const path of present) this.#present.add(path);
    this.#unstable ??= unstable;
  }

  get snapshot(): Snapshot {
    return {
      files: [...this.#files.values()],
      absent: [...this.#absent],
      present: [...this.#present],
      unstable: this.#unstable,
    };
  }
}

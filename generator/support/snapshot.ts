/** The state of the file system that a result depends on. */
export interface Snapshot {
  /** With an equal stamp the file need not be read. With no hash, the stamp alone decides. */
  files: [path: string, stamp: string, hash: string][];
  /** Where a header would have been found, had it been there. */
  absent: string[];
  /** Paths that were looked up but not read, each with its `FileView.target`. */
  targets: [path: string, target: string][];
  /** Set when a macro spells a header's name, so that only this command can tell what is read. */
  preprocessed?: { command: string[]; digest: string };
  /** Set when a file changed while it was read, so that the result must not be kept. */
  unstable?: true;
}

/** Gathers snapshots into one that holds only when all of them do. */
export class SnapshotUnion {
  readonly #files = new Map<string, Snapshot["files"][number]>();
  readonly #absent = new Set<string>();
  readonly #targets = new Map<string, string>();
  #unstable: true | undefined;

  add({ files, absent, targets, preprocessed, unstable }: Snapshot): void {
    for (const file of files) {
      const earlier = this.#files.get(file[0]);
      if (earlier && earlier[2] !== file[2]) this.#unstable = true;
      this.#files.set(file[0], file);
    }
    for (const path of absent) this.#absent.add(path);
    for (const [path, target] of targets) this.#targets.set(path, target);
    if (unstable || preprocessed) this.#unstable = true;
  }

  get snapshot(): Snapshot {
    return {
      files: [...this.#files.values()],
      absent: [...this.#absent],
      targets: [...this.#targets],
      unstable: this.#unstable,
    };
  }
}

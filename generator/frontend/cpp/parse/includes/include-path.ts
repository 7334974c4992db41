import { dirname, resolve } from "node:path";
import type { Plan } from "../../../../toolchain/plan.js";
import type { Snapshot } from "../../../../support/snapshot.js";
import type { HeaderName } from "./directives.js";
import type { Scanner } from "./scanner.js";

export type SystemFolders = Pick<Plan, "implicitDirectories" | "platformDirectories">;

export function isPlatformFile(file: string, { platformDirectories }: SystemFolders): boolean {
  return platformDirectories.some(
    (folder) => file.startsWith(folder) && file[folder.length] === "/",
  );
}

/** The folders that one set of arguments searches for headers. */
export class IncludePath {
  readonly #quoted: string[];
  readonly #angled: string[];
  readonly #forced: string[];
  readonly #probes = new Map<string, string[]>();

  constructor(
    compilerArguments: string[],
    readonly system: SystemFolders,
    readonly scanner: Scanner,
  ) {
    const valuesOf = (flag: string) =>
      compilerArguments.filter((_, index) => compilerArguments[index - 1] === flag);
    this.#angled = [
      ...["-I", "-isystem"].flatMap(valuesOf),
      ...system.implicitDirectories,
      ...valuesOf("-idirafter"),
    ];
    this.#quoted = [...valuesOf("-iquote"), ...this.#angled];
    this.#forced = ["-include", "-imacros"].flatMap(valuesOf);
  }

  /** The file that an `#include` in `includer` most likely means. */
  find({ name, quoted }: HeaderName, includer?: string): string | undefined {
    const folders = quoted && includer ? [dirname(includer), ...this.#quoted] : this.#angled;
    for (const folder of folders) {
      const path = resolve(folder, name);
      if (this.scanner.view.status(path)) return path;
    }
    return undefined;
  }

  /** Pins down `files`, and each place where a new file would be included instead of one. */
  snapshot(files: string[], readAt: number): Snapshot {
    const { view } = this.scanner;
    const absent = new Set<string>();
    const present = new Set<string>();
    const probe = ({ name, quoted }: HeaderName, includer: string): void => {
      const beside = quoted && view.firstMissing(resolve(dirname(includer), name));
      for (const path of this.#missing(name)) absent.add(path);
      if (beside) absent.add(beside);
    };
    for (const name of this.#forced) probe({ name, quoted: true }, resolve("main"));
    for (const file of files) {
      const { includes = [], queries = [] } = this.scanner.scan(file) ?? {};
      for (const header of [...includes, ...queries]) probe(header, file);
      for (const found of queries.flatMap((header) => this.find(header, file) ?? []))
        present.add(found);
      // A name that a macro spells is known only from where it was found.
      for (const folder of this.#quoted.filter((folder) => file.startsWith(`${folder}/`))) {
        probe({ name: file.slice(folder.length + 1), quoted: true }, files[0] ?? file);
      }
    }
    return { ...view.snapshot(files, readAt), absent: [...absent], present: [...present] };
  }

  #missing(name: string): string[] {
    let paths = this.#probes.get(name);
    if (!paths) {
      paths = this.#quoted.flatMap(
        (folder) => this.scanner.view.firstMissing(resolve(folder, name)) ?? [],
      );
      this.#probes.set(name, paths);
    }
    return paths;
  }
}

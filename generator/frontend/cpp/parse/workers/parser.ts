import { debuglog } from "node:util";
import type { Clang, ParseOptions, TranslationUnit } from "../../clang/index.js";
import { outlineUnit } from "../../clang/outline.js";
import { FileView } from "../../../../support/file-view.js";
import type { Snapshot } from "../../../../support/snapshot.js";
import { IncludePath, isPlatformFile, type SystemFolders } from "../includes/include-path.js";
import { Scanner } from "../includes/scanner.js";
import type { Parsed } from "../order/replay.js";

export const log: (format: string, ...values: unknown[]) => void = debuglog("ffi-gen");

/** A file's time may lag behind the clock by a tick of the kernel. */
const CLOCK_LAG_MS = 10;

/** Pins down files as the parse saw them. */
export type TakeSnapshot = (files: string[]) => Snapshot;

/** A worker's libclang, with what the worker has learned about the files around it. */
export class Parser {
  readonly scanner = new Scanner(new FileView());
  readonly #platformFiles = new Map<string, boolean>();
  #includePath: { key: string; path: IncludePath } | undefined;

  constructor(
    readonly clang: Clang,
    readonly system: SystemFolders,
  ) {}

  /** The unit is valid until `use` returns. */
  parse<T>(
    file: string,
    flags: string[],
    options: ParseOptions,
    use: (unit: TranslationUnit, snapshot: TakeSnapshot) => T,
  ): T {
    const readAt = Date.now() - CLOCK_LAG_MS;
    const layered = Boolean(options.precompiledHeader ?? options.forSerialization);
    // A header whose time changed and whose text did not must not make clang refuse the layer.
    const allFlags = layered ? [...flags, "-fpch-validate-input-files-content"] : flags;
    const started = process.cpuUsage();
    const unit = this.clang.parse(file, allFlags, { ...options, preprocessingRecord: layered });
    const parsing = cpuMilliseconds(started);
    try {
      return use(unit, (files) => this.#includePathOf(flags).snapshot(files, readAt));
    } finally {
      unit.dispose();
      const manner = options.precompiledHeader ? "on a layer" : "plainly";
      const peak = Math.round(process.resourceUsage().maxRSS / 1024);
      const total = cpuMilliseconds(started);
      log(`%s: ${total} ms, ${parsing} of them to parse ${manner}; ${peak} MiB so far`, file);
    }
  }

  /** Of a layer, or of a unit that stands on one. */
  outline(unit: TranslationUnit): Parsed {
    return { main: unit.file, outline: outlineUnit(unit, this.isPlatform) };
  }

  readonly isPlatform = (file: string): boolean => {
    const answer = this.#platformFiles.get(file) ?? isPlatformFile(file, this.system);
    this.#platformFiles.set(file, answer);
    return answer;
  };

  #includePathOf(flags: string[]): IncludePath {
    const key = flags.join("\0");
    if (this.#includePath?.key !== key) {
      this.#includePath = { key, path: new IncludePath(flags, this.system, this.scanner) };
    }
    return this.#includePath.path;
  }
}

function cpuMilliseconds(since: NodeJS.CpuUsage): number {
  const { user, system } = process.cpuUsage(since);
  return Math.round((user + system) / 1000);
}

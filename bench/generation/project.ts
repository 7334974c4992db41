import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { COMMAND, run, time } from "../measure.js";
import type { Corpus } from "./corpus.js";

/** One line of a worker's log. Times are CPU seconds. */
export interface Parse {
  /** Whether it built a precompiled header. */
  isHeader: boolean;
  total: number;
  inClang: number;
  peakMib: number;
}

export interface LoggedRun {
  seconds: number;
  parses: Parse[];
}

const LOG_LINE = /(\.h)?: (\d+) ms, (\d+) of them to parse .*; (\d+) MiB so far$/gm;

/** A corpus with an empty cache and an empty output folder. */
export class Project {
  readonly out: string;
  readonly environment: NodeJS.ProcessEnv;

  constructor(
    readonly corpus: Corpus,
    scratch: string,
  ) {
    const folder = mkdtempSync(join(scratch, "project-"));
    this.out = join(folder, "sdk");
    this.environment = { FFI_GEN_CACHE_DIR: join(folder, "cache") };
  }

  commandLine(...options: string[]): string[] {
    const { files, flags } = this.corpus;
    const own = ["--out", this.out, "-j", "1", ...options];
    return [COMMAND, "generate", ...files, ...own, "--", ...flags];
  }

  /** The seconds that the whole command takes. */
  generate(...options: string[]): number {
    return time(process.execPath, this.commandLine(...options), this.environment);
  }

  generateLogged(): LoggedRun {
    const environment = { ...this.environment, NODE_DEBUG: "ffi-gen" };
    const { seconds, stderr } = run(process.execPath, this.commandLine(), environment);
    const parses = [...stderr.matchAll(LOG_LINE)].map(([, header, total, inClang, peak]) => ({
      isHeader: header !== undefined,
      total: Number(total) / 1000,
      inClang: Number(inClang) / 1000,
      peakMib: Number(peak),
    }));
    if (parses.length < this.corpus.files.length) throw new Error("the log lacks some files");
    return { seconds, parses };
  }
}

import { existsSync, mkdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, dirname, join } from "node:path";
import type { Library } from "../../config/project.js";
import { InputError, type Diagnostic } from "../../model/diagnostic.js";
import { inTheWay } from "../../support/output/changes.js";
import { digest } from "../../support/digest.js";
import { withFolderLock } from "../../support/output/lock.js";
import { buildCommands } from "./commands.js";
import { isUpToDate, runStep, type Step } from "./step.js";

export interface BuildOptions {
  jobs?: number;
  onProgress?(done: number, total: number, file: string): void;
}

export interface BuiltLibrary {
  file: string;
  /** The sources that had to be compiled. */
  compiled: string[];
  linked: boolean;
  diagnostics: Diagnostic[];
}

/** Compiles what changed and links `file`. Objects stay beside it, so both are cleaned together. */
export async function buildLibrary(
  library: Library,
  { file, sources }: { file: string; sources: string[] },
  options: BuildOptions,
): Promise<BuiltLibrary> {
  const folder = join(dirname(file), `.${basename(file)}.objects`);
  if (existsSync(file) && !existsSync(folder)) throw new InputError([inTheWay(file)]);
  const commands = buildCommands(library, sources);
  mkdirSync(folder, { recursive: true });
  return withFolderLock(folder, async () => {
    const steps = sources.map((source) => {
      const output = join(folder, `${basename(source)}.${digest(source).slice(0, 8)}.o`);
      return { source, command: commands.compile(source), output, record: `${output}.json` };
    });
    const stale = steps.filter((step) => !isUpToDate(step));
    const diagnostics: Diagnostic[] = [];
    const run = async (step: Step): Promise<void> => {
      const message = (await runStep(step)).trimEnd();
      if (message) diagnostics.push({ severity: "warning", code: "compiler-output", message });
    };

    const pending = [...stale];
    let done = 0;
    const work = async (): Promise<void> => {
      for (let step = pending.shift(); step; step = pending.shift()) {
        options.onProgress?.(done, stale.length, step.source);
        await run(step).catch((error: unknown) => {
          pending.length = 0;
          throw error;
        });
        done++;
      }
    };
    const jobs = Math.min(stale.length, options.jobs ?? availableParallelism());
    for (const outcome of await Promise.allSettled(Array.from({ length: jobs }, work))) {
      if (outcome.status === "rejected") throw outcome.reason;
    }

    const objects = steps.map(({ output }) => output);
    const link = {
      command: commands.link(objects),
      output: file,
      record: join(folder, "link.json"),
      inputs: [...objects, ...commands.linkInputs],
    };
    const linked = !isUpToDate(link);
    if (linked) await run(link);
    return { file, compiled: stale.map(({ source }) => source), linked, diagnostics };
  });
}

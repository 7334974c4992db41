import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Cache } from "../../support/cache.js";
import { digest } from "../../support/digest.js";
import { FileView } from "../../support/file-view.js";
import { parseDepfile } from "../../support/output/depfile.js";
import { withFolderLock } from "../../support/output/lock.js";
import { replaceFile } from "../../support/output/write.js";
import { findNvcc } from "../cuda.js";
import { snapshotOfCompile } from "../inputs.js";
import { isCuda, languageOf } from "../language.js";
import { findHostCompiler } from "../programs.js";
import type { Command, CompileCommands } from "./commands.js";
import { currentInputs, runStep, stepKey, type Step, type StepInputs } from "./step.js";

export interface ObjectOptions {
  /** Where the objects go. The caller holds its lock. */
  folder: string;
  jobs: number;
  /** The header that the commands include first, and the cache to keep it in once precompiled. */
  precompile?: { header: string; cache: Cache };
  onProgress?(done: number, total: number, file: string): void;
}

export interface CompiledObjects {
  objects: string[];
  /** Of each object. */
  inputs: StepInputs[];
  /** The sources that were out of date. */
  compiled: string[];
  warnings: string[];
}

/** A header that GCC replaces with the `.gch` file beside it. */
interface PrecompiledHeader {
  path: string;
  files: string[];
}

/** Compiles the sources whose object is out of date. */
export async function compileObjects(
  commands: CompileCommands,
  { folder, jobs, precompile, onProgress }: ObjectOptions,
): Promise<CompiledObjects> {
  findHostCompiler();
  if (Object.keys(commands.bySource).some(isCuda)) findNvcc();
  const startedAt = Date.now() + 1;
  const view = new FileView();
  const units = Object.entries(commands.bySource).map(([source, command]) => {
    const output = join(folder, `${basename(source)}.${digest(source).slice(0, 8)}.o`);
    const step = { key: stepKey(command, commands.hostVersion), output, record: `${output}.json` };
    return { source, command, step, inputs: currentInputs(step, view), warnings: "" };
  });
  const stale = units.filter(({ inputs }) => !inputs);

  let done = 0;
  await forEachAtOnce(stale, jobs, async (unit) => {
    const { source, command, step } = unit;
    onProgress?.(done, stale.length, source);
    let header: PrecompiledHeader | undefined;
    let actual = command;
    // nvcc has no precompiled headers, and clang's reject a header that was merely touched.
    if (precompile && commands.isGcc && languageOf(source) === "c++") {
      header = await precompileHeader(command, commands.hostVersion, precompile);
      actual = command.with(command.indexOf("-include") + 1, header.path) as Command;
    }
    const result = await compile(step, actual, (listed) => {
      const own = listed.filter((file) => !header || !file.startsWith(header.path));
      return inputsOf(command, [...own, ...(header?.files ?? [])], startedAt);
    });
    Object.assign(unit, { inputs: result, warnings: result.warnings });
    done++;
  });
  return {
    objects: units.map(({ step }) => step.output),
    inputs: units.flatMap(({ inputs }) => inputs ?? []),
    compiled: stale.map(({ source }) => source),
    warnings: units.map(({ warnings }) => warnings).filter(Boolean),
  };
}

/** All sources with the same flags share one, in this library and in others. */
async function precompileHeader(
  sourceCommand: Command,
  hostVersion: string,
  { header, cache }: NonNullable<ObjectOptions["precompile"]>,
): Promise<PrecompiledHeader> {
  const [program, ...args] = sourceCommand;
  args.pop(); // The source.
  const key = stepKey([program, ...args], hostVersion);
  const folder = cache.folder(key);
  const path = join(folder, "precompiled.h");
  // Later forced includes stay out, since the source's own command still has them.
  const flags = args.filter((word, i, all) => word !== "-include" && all[i - 1] !== "-include");
  const command: Command = [program, ...flags, "-x", "c++-header", path];
  const step = { key, output: `${path}.gch`, record: `${path}.json` };
  const { files } = await withFolderLock(folder, () => {
    replaceFile(path, `#include "${header}"\n`);
    const startedAt = Date.now() + 1;
    return (
      currentInputs(step, new FileView()) ??
      compile(step, command, (listed) => inputsOf(command, listed, startedAt))
    );
  });
  return { path, files: files.filter((file) => file !== path) };
}

function compile(
  step: Step,
  command: Command,
  toInputs: (listed: string[]) => StepInputs,
): ReturnType<typeof runStep> {
  return runStep(step, command, {
    flags: (depfile) => ["-MD", "-MF", depfile],
    read: (depfile) => toInputs(parseDepfile(readFileSync(depfile, "utf8"))),
  });
}

function inputsOf(command: Command, listed: string[], startedAt: number): StepInputs {
  const files = [...new Set(listed)];
  return { files, snapshot: snapshotOfCompile(command, files, startedAt) };
}

/** After a failure no more work starts, and what has started ends before the failure is thrown. */
async function forEachAtOnce<T>(
  items: T[],
  jobs: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const pending = [...items];
  const failures: unknown[] = [];
  const worker = async (): Promise<void> => {
    for (let item = pending.shift(); item && failures.length === 0; item = pending.shift()) {
      await work(item).catch((error: unknown) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: Math.min(jobs, items.length) }, worker));
  if (failures.length > 0) throw failures[0];
}

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { inputError } from "../../model/diagnostic.js";
import { attempt } from "../../support/attempt.js";
import { digest } from "../../support/digest.js";
import { TOOLCHAIN_VARIABLES } from "../../support/environment.js";
import { FileView } from "../../support/file-view.js";
import { replaceFile } from "../../support/output/write.js";
import type { Snapshot } from "../../support/snapshot.js";
import { isCurrent } from "../is-current.js";
import type { Command } from "./commands.js";

/** One run of a compiler or linker. Its caller holds the lock of the folder that `record` is in. */
export interface Step {
  /** From `stepKey`. */
  key: string;
  output: string;
  /** Where to note what the output was made from. */
  record: string;
}

export interface StepInputs {
  /** The files that the program says that it read. */
  files: string[];
  /** Those, and all else in the file system that decides the output. */
  snapshot: Snapshot;
}

/** How a program tells what it has read. It may write the list to the file `listing`. */
export interface InputReport {
  flags(listing: string): string[];
  read(listing: string, stdout: string): StepInputs;
}

interface StepRecord extends StepInputs {
  key: string;
  outputStamp: string;
}

/** PATH differs between npm, npx and a shell, and the compiler that it led to is in the key. */
export function stepKey(command: Command, hostVersion: string): string {
  const variables = TOOLCHAIN_VARIABLES.filter((name) => name !== "PATH");
  const environment = variables.map((name) => process.env[name]);
  return digest(command, hostVersion, environment, process.cwd());
}

/** What the output was made from, if it is up to date. */
export function currentInputs(step: Step, view: FileView): StepInputs | undefined {
  const last = attempt(() => JSON.parse(readFileSync(step.record, "utf8")) as StepRecord);
  const holds =
    last?.key === step.key &&
    last.outputStamp === view.stamp(step.output) &&
    isCurrent(last.snapshot, view);
  return holds ? last : undefined;
}

/** Runs `command`, and returns its inputs and warnings. A failure leaves the earlier output. */
export async function runStep(
  { key, output, record }: Step,
  [program, ...args]: Command,
  report: InputReport,
): Promise<StepInputs & { warnings: string }> {
  const scratch = `${record}.tmp`;
  mkdirSync(scratch, { recursive: true });
  // The compiler of a run that was killed may still be writing here.
  const staged = join(scratch, randomUUID());
  const listing = `${staged}.d`;
  try {
    const { failed, stdout, stderr } = await execute(program, [
      ...args,
      ...report.flags(listing),
      "-o",
      staged,
    ]);
    if (failed) {
      throw inputError({
        code: "build-failed",
        message: `${program} failed:\n${(stderr || stdout).trimEnd()}`,
        remedy: `The command was: ${[program, ...args].join(" ")}`,
      });
    }
    const inputs = report.read(listing, stdout);
    // Unlike writing in place, a rename does not disturb processes that have the old library mapped.
    renameSync(staged, output);
    const next: StepRecord = { key, outputStamp: new FileView().stamp(output), ...inputs };
    replaceFile(record, JSON.stringify(next));
    return { ...inputs, warnings: stderr.trimEnd() };
  } finally {
    attempt(() => rmSync(scratch, { recursive: true }));
  }
}

interface Execution {
  failed: boolean;
  stdout: string;
  stderr: string;
}

function execute(program: string, args: string[]): Promise<Execution> {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => (output.stderr += text));
  return new Promise((resolve) => {
    child.on("error", (error) => resolve({ failed: true, stdout: "", stderr: error.message }));
    child.on("close", (status) => resolve({ failed: status !== 0, ...output }));
  });
}

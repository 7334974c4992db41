import { spawn } from "node:child_process";
import { readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { inputError } from "../../model/diagnostic.js";
import { parseDepfile } from "../../support/output/depfile.js";
import { FileView } from "../../support/file-view.js";
import { replaceFile } from "../../support/output/write.js";
import type { Command } from "./commands.js";

/** One run of a compiler or linker. */
export interface Step {
  command: Command;
  output: string;
  /** Where to note what the output was made from. */
  record: string;
  /** Without it, the compiler is asked for the files that it read. */
  inputs?: string[];
}

interface StepRecord {
  command: Command;
  /** The size and time of the program, of each input and of the output. */
  files: Record<string, string>;
}

export function isUpToDate({ command, record }: Step): boolean {
  try {
    const last = JSON.parse(readFileSync(record, "utf8")) as StepRecord;
    return (
      JSON.stringify(last.command) === JSON.stringify(command) &&
      Object.entries(last.files).every(([path, state]) => new FileView().stamp(path) === state)
    );
  } catch {
    return false;
  }
}

/** Returns the program's warnings. A failure leaves the earlier output as it was. */
export async function runStep({ command, output, record, inputs }: Step): Promise<string> {
  const staged = `${record}.tmp`;
  const depfile = `${record}.d`;
  const started = Date.now();
  try {
    const args = [...command.slice(1), ...(inputs ? [] : ["-MD", "-MF", depfile]), "-o", staged];
    const { failed, text } = await execute(command[0], args);
    if (failed) {
      throw inputError({
        code: "build-failed",
        message: `${command[0]} failed:\n${text.trimEnd()}`,
        remedy: `The command was: ${command.join(" ")}`,
      });
    }
    // A rename also spares processes that have the old library mapped.
    renameSync(staged, output);
    const read = inputs ?? parseDepfile(readFileSync(depfile, "utf8"));
    const files = Object.fromEntries(
      [command[0], output, ...read].map((path) => [path, new FileView().stamp(path)]),
    );
    // The compiler may have read such a source before the edit, so the next run compiles again.
    if (!inputs) for (const path of read) if (editedSince(path, started)) files[path] = "unknown";
    replaceFile(record, JSON.stringify({ command, files } satisfies StepRecord));
    return text;
  } finally {
    for (const path of [staged, depfile]) rmSync(path, { force: true });
  }
}

/** A time in the future tells of a wrong clock, not of an edit. */
function editedSince(path: string, started: number): boolean {
  const time = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return time > started + 1 && time < Date.now();
}

function execute(program: string, args: string[]): Promise<{ failed: boolean; text: string }> {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  let text = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (chunk: string) => (text += chunk));
  }
  return new Promise((resolve) => {
    child.on("error", (error) => resolve({ failed: true, text: error.message }));
    child.on("close", (status) => resolve({ failed: status !== 0, text }));
  });
}

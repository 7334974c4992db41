import { spawn } from "node:child_process";
import { join } from "node:path";
import { PROJECT_ROOT, tvmFfiRoot } from "./paths.js";

export const COMMAND = join(PROJECT_ROOT, "bin/ffi-gen.js");

export interface RunOptions {
  cwd?: string;
  /** Added to the test's own environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
}

export interface RunResult {
  status: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

/** The environment of a child, which finds the TVM-FFI under test from any folder. */
export function childEnvironment(env: RunOptions["env"] = {}): NodeJS.ProcessEnv {
  return { ...process.env, FFI_GEN_TVM_FFI_DIR: tvmFfiRoot(), ...env };
}

/** Runs a program to its end. A failure is a result, not a rejection. */
export function run(program: string, args: string[], options: RunOptions = {}): Promise<RunResult> {
  const env = childEnvironment(options.env);
  const child = spawn(program, args, { cwd: options.cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => (output.stderr += text));
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (status, signal) => resolve({ status, signal, ...output }));
  });
}

/** Runs a program that must succeed, and returns what it printed. */
export async function runOrThrow(
  program: string,
  args: string[],
  options?: RunOptions,
): Promise<string> {
  const { status, signal, stdout, stderr } = await run(program, args, options);
  if (status === 0) return stdout;
  throw new Error(
    `${program} ${args.join(" ")} ended with ${status ?? signal}\n${stdout}${stderr}`,
  );
}

/** Runs the `ffi-gen` command, from dist/. */
export function ffiGen(args: string[], options?: RunOptions): Promise<RunResult> {
  return run(process.execPath, [COMMAND, ...args], options);
}

/** Runs a TypeScript or JavaScript program in a new Node. */
export function runScript(
  file: string,
  args: string[] = [],
  options?: RunOptions,
): Promise<RunResult> {
  const loader = file.endsWith("ts")
    ? ["--import", join(PROJECT_ROOT, "node_modules/tsx/dist/loader.mjs")]
    : [];
  return run(process.execPath, [...loader, file, ...args], options);
}

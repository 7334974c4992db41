import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The machine lacks something, and the message says what to do about it. */
export class SetupError extends Error {}

/** Set-up cannot go on until the user has run a command. */
export class NeedsUser extends SetupError {
  /**
   * @param {string} what
   * @param {string} command
   */
  constructor(what, command) {
    super(`Set-up could not install ${what}. Run this, then try again:\n\n  ${command}\n`);
  }
}

/**
 * Runs a command with its output shown, and says whether it succeeded.
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv} [env]
 */
export function attempt([program = "", ...args], env = {}) {
  console.error(`setup: ${[program, ...args].join(" ")}`);
  // Standard output belongs to the command that set-up precedes.
  return (
    spawnSync(program, args, {
      cwd: ROOT,
      stdio: ["ignore", 2, 2],
      env: { ...process.env, ...env },
    }).status === 0
  );
}

/**
 * What a command prints, or nothing if it is missing or fails.
 * @param {string[]} command
 */
export function ask([program = "", ...args]) {
  const { status, stdout } = spawnSync(program, args, { cwd: ROOT, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

/** @param {string} program */
export function works(program) {
  return ask([program, "--version"]) !== undefined;
}

/**
 * Fills a folder of .tools/ unless it exists, and returns it. An interrupted run leaves nothing
 * under that name.
 * @param {string} name
 * @param {(folder: string) => void} fill
 */
export function installOnce(name, fill) {
  const folder = join(ROOT, ".tools", name);
  if (existsSync(folder)) return folder;
  mkdirSync(dirname(folder), { recursive: true });
  const staged = mkdtempSync(`${folder}.`);
  try {
    fill(staged);
    if (!existsSync(folder)) renameSync(staged, folder);
  } finally {
    rmSync(staged, { recursive: true, force: true });
  }
  return folder;
}

/**
 * Runs a script's work. What the user has to do is printed without a stack trace.
 * @param {() => unknown} work
 */
export async function explainFailure(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    console.error(`\n${error.message}`);
    process.exitCode = 1;
  }
}

import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Set-up cannot go on until the user has run a command. */
export class NeedsUser extends Error {
  /**
   * @param {string} what
   * @param {string} command
   */
  constructor(what, command) {
    super(`Set-up could not install ${what}. Run this, then try again:\n\n  ${command}\n`);
  }
}

/**
 * Runs a command in sight of the user, and says whether it succeeded.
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

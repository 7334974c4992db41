import { existsSync, mkdirSync, readdirSync, renameSync, statSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ask, ROOT } from "./shell.mjs";

/** Links to the chosen programs, where an older one of the same name comes first on the PATH. */
const LINKS = join(ROOT, "build", "programs");

/** On an older Node, npm leaves out the binary of Rolldown, which bundles the runtime. */
export function exitOnOldNode() {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19)) return;
  console.error(
    `Building ffi-gen needs Node 20.19, 22.12 or newer, but this is ${process.versions.node}. ` +
      "Its tarballs run on any Node from 20.",
  );
  process.exit(1);
}

/**
 * @param {string} program
 * @param {string} oldest Such as "3.20".
 */
export function isAtLeast(program, oldest) {
  const version = /\d+\.\d+/.exec(ask([program, "--version"]) ?? "")?.[0];
  return version !== undefined && version.localeCompare(oldest, "en", { numeric: true }) >= 0;
}

/**
 * Makes `name` mean a program that is new enough for the rest of this run, and says whether there
 * is one. Distributions install newer releases beside the default one, as `name-19`.
 * @param {string} name
 * @param {string} oldest
 * @param {string[]} [alternatives] Other programs that can do its job.
 */
export function selectProgram(name, oldest, alternatives = []) {
  if (isAtLeast(name, oldest)) return true;
  const folders = (process.env["PATH"] ?? "")
    .split(delimiter)
    .filter((entry) => existsSync(entry) && statSync(entry).isDirectory());
  const chosen = folders
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((file) => [name, ...alternatives].includes(file.replace(/-\d+$/, "")))
        .map((file) => join(folder, file)),
    )
    .find((program) => isAtLeast(program, oldest));
  if (!chosen) return false;
  const folder = join(LINKS, name);
  mkdirSync(folder, { recursive: true });
  // Renamed into place, because another run may be using the link.
  const staged = join(folder, `.${process.pid}`);
  symlinkSync(chosen, staged);
  renameSync(staged, join(folder, name));
  process.env["PATH"] = folder + delimiter + process.env["PATH"];
  return true;
}

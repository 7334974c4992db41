import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt, NeedsUser, ROOT } from "./shell.mjs";

/** @param {string} folder */
function manifestIn(folder) {
  const path = join(ROOT, folder, "package.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}

export function ensureNpmPackages() {
  const { dependencies, devDependencies } = manifestIn(".");
  const complete = Object.entries({ ...dependencies, ...devDependencies }).every(
    ([name, wanted]) => {
      const version = manifestIn(join("node_modules", name))?.version;
      return version && (version === wanted || !/^\d/.test(wanted));
    },
  );
  if (complete) return;
  // No dependency needs its install script: their binaries come in packages of their own.
  const flags = [
    "--ignore-scripts",
    "--include=dev",
    "--include=optional",
    "--no-audit",
    "--no-fund",
  ];
  const verb = existsSync(join(ROOT, "node_modules")) ? ["install", "--no-save"] : ["ci"];
  if (!attempt(["npm", ...verb, ...flags]))
    throw new NeedsUser("the npm packages", "npm ci --ignore-scripts");
}

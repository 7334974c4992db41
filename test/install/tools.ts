import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { installOnce } from "../../scripts/setup/shell.mjs";
import { condaEnvironment } from "../../scripts/setup/system.mjs";

/** Installs an npm package into .tools/, once, and returns the folder that holds node_modules. */
export function npmTool(name: string, version: string) {
  return installOnce(`install/${name.replace("/", "-")}-${version}`, (folder) => {
    const args = ["install", "--ignore-scripts", "--loglevel=error", "--prefix", folder];
    execFileSync("npm", [...args, `${name}@${version}`], { stdio: ["ignore", 2, 2] });
  });
}

export function npmProgram(name: string, version: string, program = name) {
  return join(npmTool(name, version), "node_modules/.bin", program);
}

export function condaProgram(name: string, version: string, program = name) {
  return join(condaEnvironment(`install/${name}`, [`${name}=${version}`]), "bin", program);
}

/** A Node that strips types by default. */
export const newestNode = () => condaProgram("nodejs", "26.10", "node");

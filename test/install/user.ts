// A user's machine: Node, its package managers, g++ and libclang, but no Python.
import { execFileSync } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { inject } from "vitest";
import { locateProgram } from "../../generator/toolchain/places.js";
import { temporaryFolder, type Files } from "../support/folders.js";
import { run, runOrThrow } from "../support/processes.js";
import { USER_ENVIRONMENT } from "./clone.js";
import { npmProgram } from "./tools.js";

export const STARTER_OUTPUT = "y = 12, 24, 36";

const programs = temporaryFolder();
const caches = temporaryFolder();
const SYSTEM = "node npm npx sh bash env sed dirname uname rm c++ g++ as ld".split(" ");
for (const program of [
  ...SYSTEM.map((name) => locateProgram(name)!),
  npmProgram("pnpm", "10.34.10"),
  npmProgram("@yarnpkg/cli-dist", "4.19.0", "yarn"),
]) {
  symlinkSync(program, join(programs, basename(program)));
}

const env = {
  ...USER_ENVIRONMENT,
  PATH: programs,
  FFI_GEN_CACHE_DIR: process.env["FFI_GEN_CACHE_DIR"],
  NO_COLOR: "1",
  NEXT_TELEMETRY_DISABLED: "1",
  YARN_ENABLE_TELEMETRY: "0",
  YARN_ENABLE_IMMUTABLE_INSTALLS: "0",
  // Each run publishes other contents under the same version.
  YARN_GLOBAL_FOLDER: join(caches, "yarn"),
};

export function shell(cwd: string, script: string) {
  return runOrThrow("bash", ["-ec", script], { cwd, env });
}

export function tryShell(cwd: string, script: string) {
  return run("bash", ["-ec", script], { cwd, env });
}

/** A folder in which the package managers get our scope from the tests' registry. */
export function userProject(files: Files = {}) {
  const registry = inject("registry");
  const others = execFileSync("npm", ["config", "get", "registry"], { encoding: "utf8" }).trim();
  const yarn = {
    npmRegistryServer: others,
    npmScopes: { "ffi-gen": { npmRegistryServer: registry } },
    unsafeHttpWhitelist: ["127.0.0.1"],
    // Yarn otherwise waits a day before it installs a new release.
    npmPreapprovedPackages: ["@ffi-gen/*"],
  };
  return temporaryFolder({
    "package.json": '{ "name": "app", "private": true }\n',
    ".npmrc": `@ffi-gen:registry=${registry}\n`,
    ".yarnrc.yml": JSON.stringify(yarn),
    ...files,
  });
}

/** The project that `init` writes, built, with more development dependencies. */
export async function starterProject(packages: string[], files: Files = {}) {
  const cwd = userProject(files);
  await shell(
    cwd,
    `npm add @ffi-gen/runtime && npm add -D @ffi-gen/cli ${packages.join(" ")}
     npx --no ffi-gen init && npm run build`,
  );
  return cwd;
}

/** Copies files to a new folder, from which nothing leads back to the project. */
export function deploy(project: string, ...names: string[]) {
  const target = temporaryFolder();
  for (const name of names) {
    cpSync(join(project, name), join(target, name), { recursive: true, verbatimSymlinks: true });
  }
  return target;
}

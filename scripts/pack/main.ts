// Writes every tarball that would be published:  npm run pack -- DIR
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { explainFailure, ROOT } from "../setup/shell.mjs";
import { buildReleaseAddon } from "./addon.js";
import { addTvmFfi, MACHINES, type Architecture } from "./tvm-ffi.mjs";

const RUNTIME = "@ffi-gen/runtime";

interface Manifest {
  version: string;
  files: string[];
  dependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  scripts?: unknown;
  devDependencies?: unknown;
}

function manifestOf(folder: string): Manifest {
  const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as Manifest;
  return { ...manifest, scripts: undefined, devDependencies: undefined };
}

function stage(source: string, target: string, manifest: Manifest, names: string[]): void {
  for (const name of ["README.md", "LICENSE", ...names]) {
    cpSync(join(source, name), join(target, name), { recursive: true });
  }
  writeFileSync(join(target, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}

function stageRuntime(target: string): void {
  const source = join(ROOT, "runtime");
  const manifest = manifestOf(source);
  const names = manifest.files.filter((name) => name !== "prebuilds");
  stage(source, target, manifest, names);
  for (const architecture of Object.keys(MACHINES) as Architecture[]) {
    const addon = join(target, "prebuilds", `linux-${architecture}`, "ffi_gen.node");
    cpSync(buildReleaseAddon(architecture), addon);
    addTvmFfi(target, architecture);
  }
}

/**
 * The checkout holds the runtime inside the command's package, so that one git URL installs both.
 * Published, it is a peer: the command and the user's program must get the same copy.
 */
function stageCommand(target: string): void {
  const manifest = manifestOf(ROOT);
  manifest.files = manifest.files.filter((name) => !name.startsWith("runtime/"));
  const dependencies = Object.entries(manifest.dependencies ?? {});
  manifest.dependencies = Object.fromEntries(dependencies.filter(([name]) => name !== RUNTIME));
  manifest.peerDependencies = {
    ...manifest.peerDependencies,
    [RUNTIME]: manifestOf(join(ROOT, "runtime")).version,
  };
  stage(ROOT, target, manifest, manifest.files);
}

function pack(destination: string): void {
  mkdirSync(destination, { recursive: true });
  for (const stagePackage of [stageRuntime, stageCommand]) {
    const cwd = mkdtempSync(join(tmpdir(), "ffi-gen-pack-"));
    try {
      stagePackage(cwd);
      const args = ["pack", "--loglevel=error", "--pack-destination", destination];
      const name = execFileSync("npm", args, { cwd, encoding: "utf8" });
      console.log(join(destination, name.trim()));
    } finally {
      rmSync(cwd, { recursive: true, force: true });
    }
  }
}

const [folder, ...rest] = process.argv.slice(2);
if (!folder || folder.startsWith("-") || rest.length > 0) {
  console.error("Usage: npm run pack -- DIR");
  process.exit(2);
}
// npm runs scripts in the package's folder, and says in INIT_CWD where the user was.
await explainFailure(() => pack(resolve(process.env["INIT_CWD"] ?? ".", folder)));

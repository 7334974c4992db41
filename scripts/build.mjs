// Compiles generator/ to dist/, file by file, after the runtime. `--declarations` adds the .d.ts
// files, which only the published package needs and which take far longer than the rest.
// `--tvm-ffi` adds TVM-FFI to the runtime, for an install from git.
import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { transform } from "esbuild";
import { bundleCommand } from "./bundle-command.mjs";
import { addTvmFfiIfPossible } from "./pack/tvm-ffi.mjs";
import { exitOnOldNode } from "./setup/versions.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const sourceFolder = join(root, "generator");
const distFolder = join(root, "dist");
const declarations = process.argv.includes("--declarations");

/** @param {string} folder */
function filesUnder(folder) {
  return existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
}

/**
 * A process that is loading dist/ at this moment sees the old file or the new, never a part.
 * @param {string} path
 * @param {string} text
 */
function replaceIfChanged(path, text) {
  if (existsSync(path) && readFileSync(path, "utf8") === text) return;
  mkdirSync(dirname(path), { recursive: true });
  const staged = `${path}.${process.pid}.tmp`;
  writeFileSync(staged, text);
  renameSync(staged, path);
}

/** @param {string} name */
async function compile(name) {
  const source = join(sourceFolder, name);
  try {
    const { code } = await transform(readFileSync(source, "utf8"), {
      loader: "ts",
      format: "esm",
      target: "node20",
      sourcefile: relative(root, source),
    });
    replaceIfChanged(join(distFolder, name.replace(/\.ts$/, ".js")), code);
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  }
}

/** Failures are printed by esbuild itself. */
async function writeCommand() {
  try {
    replaceIfChanged(join(distFolder, "command.cjs"), await bundleCommand(distFolder));
  } catch {
    process.exitCode = 1;
  }
}

/** @param {string[]} args */
function runNode(args) {
  try {
    execFileSync(process.execPath, args, { cwd: root, stdio: "inherit" });
  } catch {
    process.exitCode = 1;
  }
}

exitOnOldNode();
runNode([join(root, "scripts", "build-runtime.mjs")]);
await Promise.all(
  filesUnder(sourceFolder)
    .filter((name) => /(?<!\.d)\.ts$/.test(name))
    .map(compile),
);
for (const name of filesUnder(distFolder)) {
  const source = name.replace(/\.(d\.ts|js)$/, ".ts");
  if (source !== name && !existsSync(join(sourceFolder, source))) {
    rmSync(join(distFolder, name), { force: true });
  }
}
await writeCommand();
if (declarations) {
  runNode([
    createRequire(import.meta.url).resolve("typescript/bin/tsc"),
    "-p",
    "tsconfig.build.json",
    // `npm run lint` checks the types, so an install from git need not wait for that.
    "--noCheck",
  ]);
}
if (process.argv.includes("--tvm-ffi")) addTvmFfiIfPossible(join(root, "runtime"));

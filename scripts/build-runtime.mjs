// Builds runtime/: the addon, the JavaScript and its declarations, each only when its inputs changed.
// `--addon FILE [flags...]` builds just an addon with extra compiler flags, for the sanitizers.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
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
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";

const require = createRequire(import.meta.url);
const runtime = fileURLToPath(new URL("../runtime", import.meta.url));
const dist = join(runtime, "dist");

/**
 * A tool that fails has said why, so this adds no stack trace.
 * @param {string[]} command
 * @param {string} [input]
 */
function run([program = "", ...args], input = "") {
  const { status, error } = spawnSync(program, args, {
    input,
    stdio: ["pipe", "inherit", "inherit"],
  });
  if (status === 0) return;
  console.error(`Cannot build the runtime: ${error?.message ?? `${program} failed`}`);
  process.exit(1);
}

/** @param {string} folder */
function sourcesIn(folder) {
  const names = readdirSync(join(runtime, folder), { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => /\.(cc|h|ts)$/.test(name))
    .sort()
    .map((name) => join(runtime, folder, name));
}

/**
 * A process that has the old file open, or is loading it now, never sees a part of the new one.
 * @param {string} path
 * @param {(staged: string) => void} write
 */
function replace(path, write) {
  mkdirSync(dirname(path), { recursive: true });
  const staged = `${path}.${process.pid}.tmp`;
  write(staged);
  renameSync(staged, path);
}

/**
 * @param {string} output
 * @param {string[]} inputs
 * @param {string[]} settings
 * @param {() => void | Promise<void>} make
 */
async function whenStale(output, inputs, settings, make) {
  const hash = createHash("sha256").update(JSON.stringify(settings));
  for (const input of [fileURLToPath(import.meta.url), ...inputs]) hash.update(readFileSync(input));
  const digest = hash.digest("hex");
  const stamp = join(
    runtime,
    "build",
    `${createHash("sha256").update(output).digest("hex")}.stamp`,
  );
  if (existsSync(output) && existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  await make();
  replace(stamp, (staged) => writeFileSync(staged, digest));
}

/**
 * @param {string} output
 * @param {string[]} extraFlags
 */
async function buildAddon(output, extraFlags) {
  const sources = sourcesIn("native");
  const headers = join(dirname(require.resolve("node-api-headers")), "include");
  const flags = [
    ...[
      "-std=c++17",
      "-O2",
      "-fPIC",
      "-shared",
      "-pthread",
      "-Wall",
      "-Wextra",
      "-DNAPI_VERSION=8",
    ],
    ...["-fvisibility=hidden", "-fvisibility-inlines-hidden", "-fno-plt", `-I${headers}`],
    // Native objects call back into the addon after the worker that loaded it has gone.
    "-Wl,-z,nodelete",
    ...extraFlags,
  ];
  // One translation unit is quicker to build, and lets the call path inline across files.
  const input = sources
    .filter((file) => file.endsWith(".cc"))
    .map((file) => `#include "${file}"\n`)
    .join("");
  await whenStale(output, sources, flags, () => {
    replace(output, (staged) => {
      const args = [...flags, "-x", "c++", "-", "-o", staged, "-ldl"];
      run([...(process.env.CXX || "c++").split(" "), ...args], input);
    });
  });
}

/**
 * @param {string} name
 * @param {string} text
 */
function emit(name, text) {
  replace(join(dist, name), (staged) => writeFileSync(staged, text));
}

/** These only pick names from runtime.js, so that they share its classes and state. */
const FACADES = ["index", "v1"];
/** These have code of their own, and reach the rest through a facade or runtime.js. */
const BUNDLES = ["internal", "io", "testing"];

/**
 * One readable CommonJS file: loading fifty modules would triple the time of an import.
 * @param {string} entry
 */
async function bundle(entry) {
  const { version } = JSON.parse(readFileSync(join(runtime, "package.json"), "utf8"));
  const shared = ["runtime", "index"].map((name) => join(runtime, "src", `${name}.js`));
  const { output } = await build({
    cwd: runtime,
    input: `src/${entry}.ts`,
    platform: "node",
    plugins: [
      {
        name: "shared",
        resolveId(path, importer = "") {
          const isShared = BUNDLES.includes(entry) && shared.includes(join(importer, "..", path));
          return isShared ? { id: `./${basename(path)}`, external: true } : undefined;
        },
      },
    ],
    makeAbsoluteExternalsRelative: false,
    transform: { target: "node20", define: { RUNTIME_VERSION: JSON.stringify(version) } },
    output: { format: "cjs", strict: true, esModule: false, generatedCode: { symbols: false } },
    write: false,
  });
  return output[0];
}

/** Tracers read paths from the text of a program, and would find none in the runtime's search. */
const TRACED_FILES = `
/** Never called. It shows file tracers, such as Next's, which native files to deploy. */
function nativeFiles() {
\tconst fs = require("fs");
\tconst path = require("path");
${["ffi_gen.node", "tvm-ffi/lib/libtvm_ffi.so", "tvm-ffi/LICENSE", "tvm-ffi/NOTICE"]
  .map((name) => `"../prebuilds/linux-" + process.arch + "/${name}"`)
  .map((path) => `\tfs.readFileSync(path.join(__dirname, ${path}));\n`)
  .join("")}}
`;

/**
 * A user's bundler may put this code into an ES module, where there is no `require`.
 * @param {string} code
 */
function withoutRequire(code) {
  return code.replace(/\brequire\(("node:\w+")\)/g, "(process.getBuiltinModule?.($1) ?? $&)");
}

/**
 * Installed copies in one thread must share their scopes, classes and handles, so the first one
 * to load serves them all.
 * @param {string} code
 */
function oncePerThread(code) {
  const shared = 'globalThis[Symbol.for("@ffi-gen/runtime")]';
  return `module.exports = ${shared} ??= (function (exports) {\n${code}\nreturn exports;\n})({});\n`;
}

async function buildJavaScript() {
  const { code } = await bundle("runtime");
  emit("runtime.js", oncePerThread(withoutRequire(code)) + TRACED_FILES);
  for (const entry of [...FACADES, ...BUNDLES]) {
    const { code, exports } = await bundle(entry);
    const names = `{\n${exports.map((name) => `  ${name},\n`).join("")}}`;
    const isFacade = FACADES.includes(entry);
    const source = isFacade ? '"./runtime.js"' : `"./${entry}.js"`;
    const facade = `"use strict";\nconst ${names} = require(${source});\nmodule.exports = ${names};\n`;
    emit(`${entry}.js`, isFacade ? facade : withoutRequire(code));
    // Importing CommonJS would start Node's export scanner, which takes longer than our whole load.
    emit(
      `${entry}.mjs`,
      `import { createRequire } from "node:module";\n` +
        `export const ${names} = createRequire(import.meta.url)(${source});\n`,
    );
    // Bundlers, which cannot follow createRequire, get this through the "module" condition.
    emit(`${entry}.bundler.mjs`, `import all from ${source};\nexport const ${names} = all;\n`);
    emit(`${entry}.d.mts`, `export * from "./${entry}.js";\n`);
  }
}

/** What an earlier layout left in dist/ would be published. */
function removeStaleOutput() {
  const entries = ["runtime", ...FACADES, ...BUNDLES];
  for (const name of readdirSync(dist, { recursive: true, encoding: "utf8" })) {
    const isStale = name.endsWith(".d.ts")
      ? !existsSync(join(runtime, "src", name.replace(/\.d\.ts$/, ".ts")))
      : name.includes(".") && !entries.some((entry) => name.startsWith(`${entry}.`));
    if (isStale) rmSync(join(dist, name), { force: true });
  }
}

function buildDeclarations() {
  run([process.execPath, require.resolve("typescript/bin/tsc"), "-p", runtime]);
}

const [option, output, ...extraFlags] = process.argv.slice(2);
if (option === "--addon" && output) {
  await buildAddon(output, extraFlags);
} else {
  const inputs = [
    ...sourcesIn("src"),
    ...["package.json", "tsconfig.json"].map((name) => join(runtime, name)),
  ];
  await buildAddon(
    join(runtime, "prebuilds", `${process.platform}-${process.arch}`, "ffi_gen.node"),
    [],
  );
  await whenStale(join(dist, "runtime.js"), inputs, [], buildJavaScript);
  await whenStale(join(dist, "index.d.ts"), inputs, [], buildDeclarations);
  removeStaleOutput();
}

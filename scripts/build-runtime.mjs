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
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { minify } from "terser";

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

/**
 * The bundle shortens these property names. None may be read from or by anybody else: a user, an
 * SDK, Node, the addon or the text of a specialised wrapper.
 */
const PRIVATE_PROPERTIES = `
  actual blockingFrame box callOf codec codecAt define description disposed elements exported family
  foreignTensor holdsTensors inlineCheck inlineRead inlineWrite integersAsNumbers isOurs isReleased
  Kind label lease long matches metadata nested origin parameters parts path pathAt put putTag read reader
  real realm required rest result root scope scratch signature slot snapshot source spilled
  streamArguments takesEveryInt32 target task temporaries toError top tried use word wrap write`;

/**
 * @param {string} entry
 * @param {import("esbuild").BuildOptions} [options]
 */
async function bundle(entry, options = {}) {
  const { version } = JSON.parse(readFileSync(join(runtime, "package.json"), "utf8"));
  return build({
    absWorkingDir: runtime,
    entryPoints: [`src/${entry}.ts`],
    outdir: dist,
    external: ["./bundle.js"],
    define: { RUNTIME_VERSION: JSON.stringify(version), BUNDLE_EXPORTS: "exports" },
    bundle: true,
    platform: "node",
    target: "node20",
    format: "cjs",
    ...options,
    write: false,
    metafile: true,
  });
}

/** @param {string} entry */
async function exportsOf(entry) {
  const { metafile } = await bundle(entry, { format: "esm" });
  return Object.values(metafile.outputs)[0]?.exports ?? [];
}

async function buildBundle() {
  const { outputFiles } = await bundle("bundle", {
    minifySyntax: true,
    mangleProps: new RegExp(`^(${PRIVATE_PROPERTIES.trim().split(/\s+/).join("|")})$`),
    sourcemap: "inline",
  });
  const { code, map } = await minify(outputFiles[0]?.text ?? "", {
    ecma: 2020,
    toplevel: true,
    compress: { passes: 2 },
    sourceMap: { content: "inline", includeSources: true },
  });
  emit("bundle.js.map", String(map));
  // Without this mark, Node would print the whole bundle as the line of an uncaught error.
  emit(
    "bundle.js",
    `${code}//node-do-not-add-exception-line\n//# sourceMappingURL=bundle.js.map\n`,
  );
}

async function buildJavaScript() {
  await buildBundle();
  emit("internal.js", (await bundle("internal")).outputFiles[0]?.text ?? "");
  const inBundle = ["builtins", ...(await exportsOf("v1"))];
  for (const entry of ["index", "v1", "internal"]) {
    const source = entry === "internal" ? '("./internal.js")' : '("./bundle.js")';
    const names = await exportsOf(entry);
    const hidden = inBundle.filter((name) => !names.includes(name));
    if (entry !== "internal")
      emit(`${entry}.js`, `const{${hidden},...rest}=require${source};module.exports=rest;\n`);
    // Importing CommonJS would start Node's export scanner, which takes longer than our whole load.
    emit(
      `${entry}.mjs`,
      `import{createRequire}from"node:module";` +
        `export const{${names}}=createRequire(import.meta.url)${source};\n`,
    );
    emit(`${entry}.d.mts`, `export * from "./${entry}.js";\n`);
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
  await whenStale(join(dist, "bundle.js"), inputs, [], buildJavaScript);
  await whenStale(join(dist, "index.d.ts"), inputs, [], buildDeclarations);
}

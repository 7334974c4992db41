// Each bundle runs in another folder, from which neither the project nor node_modules is in reach.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { writeFiles } from "../support/folders.js";
import { deploy, shell, STARTER_OUTPUT, starterProject, tryShell } from "./user.js";

const TOOLS = [
  "esbuild@0.28.2",
  "webpack@5.114.4",
  "vite@8.4.5",
  "rollup@4.52.4",
  "@vercel/nft@0.30.3",
];
const BOTH_OUTPUTS = `${STARTER_OUTPUT}\n5\n`;

let cwd = "";

/** The program uses the project's own SDK, and from a second chunk an SDK that is a package. */
beforeAll(async () => {
  cwd = await starterProject(TOOLS);
  writeFiles(cwd, {
    "add.cc": `#include <tvm/ffi/function.h>
      int Add(int a, int b) { return a + b; }
      TVM_FFI_DLL_EXPORT_TYPED_FUNC(add, Add);`,
    "app.js": `import { Tensor } from "@ffi-gen/runtime";
      import { axpy } from "./sdk/index.js";
      const y = Tensor.from(new Float32Array([10, 20, 30]));
      axpy(2, new Float32Array([1, 2, 3]), y);
      console.log("y =", y.toTypedArray().join(", "));
      import("adder").then(({ add }) => console.log(add(2, 3)));`,
  });
  // Its library has the same file name as the project's.
  await shell(
    cwd,
    `npx --no ffi-gen build add.cc --no-config --lib other/libkernels.so --out adder --package adder --bundle-libraries -- -O0
     npm add --install-links ./adder`,
  );
});

async function bundle(script: string) {
  writeFiles(cwd, { "bundle.js": script });
  await shell(cwd, "rm -rf out && node bundle.js");
}

const runElsewhere = (entry: string) => shell(deploy(cwd, "out"), `node out/${entry}`);

test.each([
  { outfile: "out/app.cjs", minify: true },
  {
    outdir: "out",
    format: "esm",
    splitting: true,
    chunkNames: "chunks/[hash]",
    outExtension: { ".js": ".mjs" },
  },
])("esbuild, %j", async (options) => {
  await bundle(`import { build } from "esbuild";
    import ffiGen from "@ffi-gen/cli/esbuild";
    await build({ entryPoints: ["app.js"], bundle: true, platform: "node", plugins: [ffiGen()], ...${JSON.stringify(options)} });`);
  expect(await runElsewhere(options.outfile ? "app.cjs" : "app.mjs")).toBe(BOTH_OUTPUTS);
});

test.each(["production", "development"])("webpack for %s, from its cache too", async (mode) => {
  const script = `import webpack from "webpack";
    import ffiGen from "@ffi-gen/cli/webpack";
    const output = { path: import.meta.dirname + "/out", filename: "[name].cjs", chunkFilename: "chunks/[id].cjs" };
    const config = { mode: "${mode}", target: "node", entry: "./app.js", output, cache: { type: "filesystem" } };
    const compiler = webpack({ ...config, plugins: [ffiGen()] });
    compiler.run((error, stats) => compiler.close(() => {
      if (error || stats.hasErrors() || stats.hasWarnings()) throw error ?? stats.toString();
    }));`;
  for (let round = 0; round < 2; round++) {
    await bundle(script);
    expect(await runElsewhere("main.cjs")).toBe(BOTH_OUTPUTS);
  }
});

const viteBuild = (ssr: object) => `import { build } from "vite";
  import ffiGen from "@ffi-gen/cli/vite";
  await build({ plugins: [ffiGen()], ssr: ${JSON.stringify(ssr)}, build: { ssr: "app.js", outDir: "out" } });`;

test("Vite SSR, with packages bundled", async () => {
  await bundle(viteBuild({ noExternal: true }));
  expect(await shell(deploy(cwd, "out", "package.json"), "node out/app.js")).toBe(BOTH_OUTPUTS);
});

test("Vite SSR, with packages installed for production", async () => {
  await bundle(viteBuild({}));
  const target = deploy(cwd, "out", "adder", ".npmrc", "package.json", "package-lock.json");
  const script = "npm ci --silent --omit=dev --install-links && node out/app.js";
  expect(await shell(target, script)).toBe(BOTH_OUTPUTS);
});

test("Rollup", async () => {
  await bundle(`import { rollup } from "rollup";
    import ffiGen from "@ffi-gen/cli/rollup";
    const build = await rollup({ input: "app.js", external: [/^@ffi-gen/, "adder"], plugins: [ffiGen()] });
    await build.write({ file: "out/app.mjs" });`);
  expect(
    await shell(
      deploy(cwd, "out", "node_modules/adder", "node_modules/@ffi-gen/runtime"),
      "node out/app.mjs",
    ),
  ).toBe(BOTH_OUTPUTS);
});

test("a bundle without the plugin runs in its project, and elsewhere says what to add", async () => {
  const esbuild = "rm -rf out && npx --no esbuild main.ts --bundle --platform=node";
  const inPlace = await shell(
    cwd,
    `${esbuild} --outfile=out/deep/main.cjs && node out/deep/main.cjs`,
  );
  expect(inPlace).toContain(STARTER_OUTPUT);
  const advice =
    /bundled into \S+main.cjs without its (addon|native files).*@ffi-gen\/cli\/esbuild/;
  for (const extra of [[], ["node_modules/@ffi-gen/runtime"]]) {
    const { stderr } = await tryShell(deploy(cwd, "out", ...extra), "node out/deep/main.cjs");
    expect(stderr.match(advice)?.[1]).toBe(extra.length > 0 ? "native files" : "addon");
  }
});

test("a file tracer finds the native files of the runtime and of an SDK package", async () => {
  writeFiles(cwd, {
    "traced.js": `import { add } from "adder"; import "@ffi-gen/runtime"; console.log(add(2, 3));`,
    "trace.js": `import { nodeFileTrace } from "@vercel/nft";
      console.log(JSON.stringify([...(await nodeFileTrace(["traced.js"])).fileList]));`,
  });
  const target = deploy(cwd, ...JSON.parse(await shell(cwd, "node trace.js")));
  expect(await shell(target, "node traced.js")).toBe("5\n");
  expect(existsSync(join(target, "sdk"))).toBe(false);
});

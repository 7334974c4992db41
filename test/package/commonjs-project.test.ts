// `npm init` makes a CommonJS project, whose SDK the plugins must still serve as ES modules.
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { temporaryProject, writeFiles } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { COMMAND, runOrThrow } from "../support/processes.js";

const cwd = temporaryProject({
  "package.json": '{ "type": "commonjs" }',
  "add.cc": `#include <tvm/ffi/function.h>
    int Add(int a, int b) { return a + b; }
    TVM_FFI_DLL_EXPORT_TYPED_FUNC(add, Add);`,
  "main.ts": `import { add } from "./my sdk/index.js"; console.log(String(add(2, 3)));`,
});

const node = (...args: string[]) => runOrThrow(process.execPath, args, { cwd });

function runModule(code: string) {
  writeFiles(cwd, { "script.mjs": code });
  return node("script.mjs");
}

beforeAll(() => node(COMMAND, "build", "add.cc", "--out", "my sdk", "--", "-O0"));

test("Vite's development server runs the SDK", async () => {
  const printed = await runModule(`import { createServer } from "vite";
    import ffiGen from "@ffi-gen/cli/vite";
    const server = await createServer({
      plugins: [ffiGen()],
      logLevel: "error",
      server: { middlewareMode: true, ws: false },
      ssr: { external: ["@ffi-gen/runtime"] },
    });
    await server.ssrLoadModule("/main.ts").finally(() => server.close());`);
  expect(printed).toBe("5\n");
});

test("esbuild writes an ES module that imports the runtime", async () => {
  const esbuild = JSON.stringify(join(PROJECT_ROOT, "node_modules/esbuild/lib/main.js"));
  const printed = await runModule(`import { rmSync } from "node:fs";
    import { build } from ${esbuild};
    import ffiGen from "@ffi-gen/cli/esbuild";
    const options = { bundle: true, platform: "node", format: "esm", packages: "external" };
    await build({ entryPoints: ["main.ts"], outfile: "out/main.mjs", plugins: [ffiGen()], ...options });
    rmSync("build", { recursive: true });
    await import("./out/main.mjs");`);
  expect(printed).toBe("5\n");
});

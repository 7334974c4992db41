import { spawn } from "node:child_process";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { startTsServer } from "../editor/tsserver.js";
import { temporaryFolder, temporaryProject, writeFiles } from "../support/folders.js";
import { childEnvironment, run, runOrThrow } from "../support/processes.js";

const factor = (value: string) => ({ "include/factor.h": `constexpr int kFactor = ${value};\n` });
const cwd = temporaryProject({
  ...factor("2"),
  "src/my ops.cc": `#include "factor.h"
int Scale(int value) { return kFactor * value; }
TVM_FFI_DLL_EXPORT_TYPED_FUNC(scale_by, Scale);
`,
  "ffi.h": "#include <tvm/ffi/function.h>\n",
  "ffi-gen.config.json": JSON.stringify({
    ...{ includeDirectories: ["include"], flags: ["-O0"], precompiledHeader: "ffi.h" },
    ...{ naming: "camel", renames: { elsewhere: "other" } },
  }),
  "main.js": 'import { scaleBy } from "./src/my ops.cc";\nconsole.log(String(scaleBy(21)));\n',
  "typed.ts": 'import { scaleBy } from "./src/my ops.cc";\nscaleBy(1).toFixed();\nscaleBy("1");\n',
  "tsconfig.json": JSON.stringify({
    compilerOptions: {
      module: "nodenext",
      allowArbitraryExtensions: true,
      lib: ["es2022"],
      types: [],
    },
  }),
  "vite.config.js":
    'import ffiGen from "@ffi-gen/cli/vite";\nexport default { plugins: [ffiGen()] };\n',
  "ops.test.js": `import { test } from "vitest";
    import { scaleBy } from "./src/my ops.cc";
    test("scales", () => console.log("scaled:", String(scaleBy(21))));`,
});
const runMain = () =>
  run(process.execPath, ["--import", "@ffi-gen/cli/register", "main.js"], { cwd });

test("Node imports a source, with the config's flags and names", async () => {
  expect(await runMain()).toMatchObject({ status: 0, stdout: "42\n", stderr: "" });
});

test("the editor has its types, and goes to its C++", async () => {
  const server = startTsServer();
  onTestFinished(server.stop);
  const file = join(cwd, "typed.ts");
  await server.request("updateOpen", { openFiles: [{ file }] });
  expect(await server.request("semanticDiagnosticsSync", { file })).toMatchObject([
    { start: { line: 3 } },
  ]);
  const places = await server.request("definition", { file, line: 2, offset: 2 });
  expect(places[0]).toMatchObject({ file: join(cwd, "src/my ops.cc"), start: { line: 2 } });
});

test("a declaration file of the user's own stays", async () => {
  const name = "src/my ops.d.cc.ts";
  writeFiles(cwd, { [name]: "mine" });
  expect(await runMain()).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("in the way"),
  });
  expect(readFileSync(join(cwd, name), "utf8")).toBe("mine");
  rmSync(join(cwd, name));
});

test("a production bundle runs elsewhere, with no compiler and no cache", async () => {
  await runOrThrow("node_modules/.bin/vite", ["build", "--ssr", "main.js"], { cwd });
  const elsewhere = temporaryProject();
  cpSync(join(cwd, "dist"), elsewhere, { recursive: true });
  expect(readFileSync(join(elsewhere, "main.js"), "utf8")).not.toContain(".folder/");
  const env = { PATH: temporaryFolder() };
  expect(await runOrThrow(process.execPath, ["main.js"], { cwd: elsewhere, env })).toBe("42\n");
});

test("vitest --watch reruns after an edit to a header or the source, also of a failed build", async () => {
  writeFiles(cwd, factor("broken"));
  const env = childEnvironment({ NO_COLOR: "1", FORCE_COLOR: undefined });
  const child = spawn("sh", ["-c", "exec node_modules/.bin/vitest --watch 2>&1"], { cwd, env });
  onTestFinished(() => void child.kill());
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const until = async (text: string) => {
    for (let line = ""; !line.includes(text);) line = (await lines.next()).value;
  };

  await until("factor.h:1:25: error");
  await until("Watching for file changes");
  writeFiles(cwd, factor("3"));
  await until("scaled: 63");
  await until("Waiting for file changes");
  const source = readFileSync(join(cwd, "src/my ops.cc"), "utf8");
  writeFiles(cwd, { "src/my ops.cc": source.replace("*", "+") });
  await until("scaled: 24");
});
